/** Counts a Parquet file from its footer, and estimates its decoded size. */
package io.freshstats.formats.parquet;
