/**
 * Stand-ins for two of Spark's classes that we extend. The JVM allows that, but javac rejects a
 * method signature that Scala has generated in them. So our subclasses are compiled against these
 * stand-ins. The build leaves the stand-ins out of the jar, and relocates every use of them to
 * Spark's own package.
 */
package io.freshstats.spark.standin;
