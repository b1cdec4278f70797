package io.freshstats.spark;

import io.freshstats.spark.analyze.AnalyzeCommand;
import io.freshstats.spark.analyze.AnalyzeRequest;
import io.freshstats.spark.analyze.AnalyzeRun;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/**
 * Computes column statistics for Spark's cost-based optimizer, and scans only the partitions whose
 * files have changed. Run it with spark-submit, or from a pipeline:
 *
 * <pre>{@code
 * List<AnalyzeResult> results = Analyze.tables("sales.orders").histograms().run(spark);
 * }</pre>
 *
 * <p>Instances are immutable.
 */
public final class Analyze {
  private final AnalyzeRequest request;

  private Analyze(AnalyzeRequest.Builder request) {
    this.request = request.build();
  }

  /**
   * Names the tables as {@code database.table}, or as {@code table} in the current database. Both
   * names may hold {@code *} and {@code ?}.
   */
  public static Analyze tables(String... patterns) {
    return new Analyze(AnalyzeRequest.of(patterns));
  }

  /** Takes one table or pattern. This overload is for Python, which cannot call varargs methods. */
  public static Analyze tables(String pattern) {
    return tables(new String[] {pattern});
  }

  /** Takes a list of tables or patterns. Python can call this overload too. */
  public static Analyze tables(List<String> patterns) {
    return tables(patterns.toArray(new String[0]));
  }

  /** Leaves out the tables that match these patterns, each written as {@code database.table}. */
  public Analyze exclude(List<String> patterns) {
    return new Analyze(request.toBuilder().excluded(patterns.toArray(new String[0])));
  }

  /** Analyzes only these columns, and not all. */
  public Analyze columns(String... names) {
    return new Analyze(request.toBuilder().columns(names));
  }

  /** Analyzes only this column. This overload is for Python, which cannot call varargs methods. */
  public Analyze columns(String name) {
    return columns(new String[] {name});
  }

  /** Analyzes only the listed columns. Python can call this overload too. */
  public Analyze columns(List<String> names) {
    return columns(names.toArray(new String[0]));
  }

  /** Also publishes equi-height histograms. This needs no new scan. */
  public Analyze histograms() {
    return new Analyze(request.toBuilder().histograms(true));
  }

  /** Forgets what the store holds of the tables, and scans every partition. */
  public Analyze full() {
    return new Analyze(request.toBuilder().full(true));
  }

  /** Only reports what would be scanned. */
  public Analyze dryRun() {
    return new Analyze(request.toBuilder().dryRun(true));
  }

  /**
   * Analyzes the tables one after another. One that fails has a result that says so, and does not
   * stop the others. The session's settings stay as they are.
   *
   * @throws RuntimeException if no table can be analyzed, as for a bad setting or a store that is
   *     down
   */
  public List<AnalyzeResult> run(SparkSession spark) {
    List<AnalyzeResult> results = new ArrayList<>();
    new AnalyzeRun(spark, request).run(result -> results.add(new AnalyzeResult(result)));
    return results;
  }

  /** The entry point for spark-submit; {@code --help} lists the arguments. */
  public static void main(String[] args) {
    AnalyzeCommand.main(args);
  }
}
