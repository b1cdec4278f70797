/** What an operator can watch: counts of outcomes, the state of each table, and the log. */
package io.freshstats.metrics;
