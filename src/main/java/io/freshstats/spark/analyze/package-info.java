/** The job that scans changed partitions, stores their sketches and publishes the merged ones. */
package io.freshstats.spark.analyze;
