/**
 * Decides which side of a join is broadcast. An estimate only says which side is worth trying. A
 * side is broadcast once an upper bound, or its real size, shows that it fits in memory.
 */
package io.freshstats.spark.joins;
