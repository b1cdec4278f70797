package io.freshstats.spark;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptySet;

import io.freshstats.spark.analyze.AnalyzeCommand;
import io.freshstats.spark.analyze.AnalyzeRequest;
import io.freshstats.spark.analyze.AnalyzeRun;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
  private enum Flag {
    HISTOGRAMS,
    FULL,
    DRY_RUN
  }

  private final List<String> patterns;
  private final List<String> columnNames;
  private final Set<Flag> flags;

  private Analyze(List<String> patterns, List<String> columnNames, Set<Flag> flags) {
    this.patterns = patterns;
    this.columnNames = columnNames;
    this.flags = flags;
  }

  /**
   * Names the tables as {@code database.table}, or as {@code table} in the current database. Both
   * names may hold {@code *} and {@code ?}.
   */
  public static Analyze tables(String... patterns) {
    return new Analyze(Arrays.asList(patterns.clone()), emptyList(), emptySet());
  }

  /** Analyzes only these columns, and not all. */
  public Analyze columns(String... names) {
    return new Analyze(patterns, Arrays.asList(names.clone()), flags);
  }

  /** Also publishes equi-height histograms. This needs no new scan. */
  public Analyze histograms() {
    return with(Flag.HISTOGRAMS);
  }

  /** Forgets what the store holds of the tables, and scans every partition. */
  public Analyze full() {
    return with(Flag.FULL);
  }

  /** Only reports what would be scanned. */
  public Analyze dryRun() {
    return with(Flag.DRY_RUN);
  }

  private Analyze with(Flag flag) {
    Set<Flag> more = new HashSet<>(flags);
    more.add(flag);
    return new Analyze(patterns, columnNames, more);
  }

  /**
   * Analyzes the tables one after another. One that fails has a result that says so, and does not
   * stop the others. The session's settings stay as they are.
   *
   * @throws RuntimeException if no table can be analyzed, as for a bad setting or a store that is
   *     down
   */
  public List<AnalyzeResult> run(SparkSession spark) {
    AnalyzeRequest request =
        AnalyzeRequest.of(
            patterns,
            columnNames,
            flags.contains(Flag.HISTOGRAMS),
            flags.contains(Flag.FULL),
            flags.contains(Flag.DRY_RUN));
    List<AnalyzeResult> results = new ArrayList<>();
    new AnalyzeRun(spark, request).run(result -> results.add(new AnalyzeResult(result)));
    return results;
  }

  /** The entry point for spark-submit; {@code --help} lists the arguments. */
  public static void main(String[] args) {
    AnalyzeCommand.main(args);
  }
}
