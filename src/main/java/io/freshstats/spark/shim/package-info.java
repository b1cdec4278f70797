/** Spark's catalog, types and settings in our terms, for Spark 3.5 and 4 alike. */
package io.freshstats.spark.shim;
