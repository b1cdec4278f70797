/** The optimizer rule that puts statistics into a plan's relations. */
package io.freshstats.spark.optimizer;
