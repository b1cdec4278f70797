/** Reads tables and partitions from the metastore's database, and writes their statistics. */
package io.freshstats.catalog;
