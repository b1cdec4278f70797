package io.freshstats.twin;

import io.freshstats.testing.Directories;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;

/** One of the two installations: a Spark, and a metastore whose directory also holds the data. */
record Side(Spark spark, Metastore metastore) {
  /** What a user saw: sorted rows, or an error. */
  record Outcome(boolean failed, List<String> lines) {}

  Outcome run(String session, Statement statement) {
    spark.useSession(session);
    try {
      List<List<String>> rows = statement.action().apply(spark, metastore.directory());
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

  /**
   * By how many bytes a new session underestimates a table. Cached rows have a size of their own.
   */
  long underestimate(String table) {
    spark.newSession();
    // After ANALYZE, the cost-based optimizer would give the size of the rows and not of the files.
    spark.sql("SET " + Twins.CBO + " = false");
    String query = "SELECT * FROM " + table;
    try {
      long planned = spark.plannedSize(query);
      return spark.plan(query).contains("InMemory") ? 0 : Math.max(0, bytesOnDisk(table) - planned);
    } catch (TException e) {
      throw new IllegalStateException(e);
    }
  }

  private long bytesOnDisk(String name) throws TException {
    Table table = metastore.client().get(name);
    StorageDescriptor storage = table.getSd();
    Stream<String> locations =
        table.getPartitionKeysSize() == 0
            ? Stream.of(
                storage.getSerdeInfo().getParameters().getOrDefault("path", storage.getLocation()))
            : metastore.client().thrift.get_partitions("default", name, (short) -1).stream()
                .map(it -> it.getSd().getLocation());
    return locations
        .mapToLong(location -> Directories.bytes(Path.of(location.replaceFirst("^file:", ""))))
        .sum();
  }

  /** Removes what differs between any two runs: paths, times and generated ids. */
  private String normalize(String text) {
    return text.replace(metastore.directory().toString(), Statement.ROOT)
        .replaceAll("(transient_lastDdlTime|last_modified_time)(\\W+)\\d+", "$1$2<time>")
        .replaceAll("part-\\d+-\\p{XDigit}{8}-[\\w.-]+", "<file>")
        .replaceAll("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}", "<id>")
        .replaceAll("hive_\\d{4}-[\\d_-]+", "hive_<time>")
        .replaceAll("(#|stage |TID )\\d+", "$1<id>");
  }
}
