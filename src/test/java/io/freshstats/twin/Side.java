package io.freshstats.twin;

import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;

/** One of the two installations: a Spark, and the directory of its metastore and its data. */
record Side(Spark spark, Path root) {
  /** What a user saw: sorted rows, or an error. */
  record Outcome(boolean failed, List<String> lines) {}

  Outcome run(String session, Statement statement) {
    spark.useSession(session);
    try {
      List<List<String>> rows = statement.action().apply(spark, root);
      return new Outcome(
          false, rows.stream().map(row -> normalize(String.join("|", row))).sorted().toList());
    } catch (Spark.QueryException e) {
      // The lines that follow are a plan, with its statistics, or a task's stack.
      String error = normalize(e.getMessage().lines().findFirst().orElse(""));
      // Of several files that a session has cached and another has deleted, the plan meets one
      // first.
      return new Outcome(true, List.of(error.replaceAll("p=\\d+/<file>", "<partition>/<file>")));
    }
  }

  /** Removes what differs between any two runs: paths, times and generated ids. */
  private String normalize(String text) {
    return text.replace(root.toString(), Statement.ROOT)
        .replaceAll("(transient_lastDdlTime|last_modified_time)(\\W+)\\d+", "$1$2<time>")
        .replaceAll("part-\\d+-\\p{XDigit}{8}-[\\w.-]+", "<file>")
        .replaceAll("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}", "<id>")
        .replaceAll("hive_\\d{4}-[\\d_-]+", "hive_<time>")
        .replaceAll("(#|stage |TID )\\d+", "$1<id>");
  }
}
