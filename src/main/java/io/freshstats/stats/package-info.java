/** Immutable values, and every pure decision about statistics. */
package io.freshstats.stats;
