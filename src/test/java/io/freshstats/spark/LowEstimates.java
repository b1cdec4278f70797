package io.freshstats.spark;

/**
 * Queries whose results Spark's defect changes when the cost-based optimizer is on. In each, a
 * stage of 1,004 rows is estimated at one row. The stage sleeps, so that it is still running when
 * the join's other side is ready and Spark plans again.
 */
final class LowEstimates {
  private static final String ROWS =
      "(SELECT /*+ REPARTITION(2) */ explode(sequence(1, 1000 + length(reflect('java.lang.Thread',"
          + " 'sleep', 300 + id)))) AS x FROM range(0, 1, 1, 1))";

  /** Its result is 5. */
  static final String LIMIT = counted("SELECT x FROM " + ROWS + " LIMIT 5");

  /** Its result is 5 too. */
  static final String DISTINCT = counted("SELECT DISTINCT x % 5 FROM " + ROWS);

  private LowEstimates() {}

  private static String counted(String query) {
    return "SELECT /*+ BROADCAST(r) */ sum(k) FROM (" + query + ") CROSS JOIN VALUES (1) r(k)";
  }
}
