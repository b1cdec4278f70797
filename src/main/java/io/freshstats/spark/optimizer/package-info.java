/** The rules that give scans their statistics, and that leave out partitions. */
package io.freshstats.spark.optimizer;
