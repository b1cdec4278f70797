/** Reads Spark's event logs, without Spark, into the queries that they record. */
package io.freshstats.eventlog;
