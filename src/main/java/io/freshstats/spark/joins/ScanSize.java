package io.freshstats.spark.joins;

import static java.util.Collections.singletonMap;

import com.google.auto.value.AutoValue;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * What is known of the files that a scan reads, and has no place in Spark's own statistics. It
 * travels from the optimizer to the planner in the catalog table's {@code ignoredProperties}, which
 * survive every copy that Spark makes of a scan.
 */
@AutoValue
public abstract class ScanSize {
  private static final String KEY = "freshstats.scan";

  /** The bytes on disk of the partitions that are read, including all columns. */
  abstract long bytes();

  /** The exact number of their rows. */
  abstract OptionalLong rows();

  /** The variable-width columns that have a bound, by their position in the table's schema. */
  abstract ImmutableMap<Integer, Width> widths();

  /** Where the figures came from, in words for the join report. */
  abstract String source();

  public static ScanSize of(
      long bytes, OptionalLong rows, Map<Integer, Width> widths, String source) {
    return new AutoValue_ScanSize(bytes, rows, ImmutableMap.copyOf(widths), source);
  }

  static Optional<ScanSize> of(LogicalPlan leaf) {
    return SparkShim.tableOf(leaf)
        .flatMap(table -> Scala.optional(table.ignoredProperties().get(KEY)))
        .map(ScanSize::parse);
  }

  private static ScanSize parse(String text) {
    List<String> fields = Splitter.on(';').splitToList(text);
    long rows = Long.parseLong(fields.get(1));
    Map<Integer, Width> widths = new HashMap<>();
    for (int i = 3; i < fields.size(); i += 3) {
      widths.put(
          Integer.parseInt(fields.get(i)),
          Width.of(Double.parseDouble(fields.get(i + 1)), Double.parseDouble(fields.get(i + 2))));
    }
    return of(
        Long.parseLong(fields.get(0)),
        rows < 0 ? OptionalLong.empty() : OptionalLong.of(rows),
        widths,
        fields.get(2));
  }

  public Map<String, String> asProperties() {
    List<Object> fields = Lists.newArrayList(bytes(), rows().orElse(-1), source());
    widths()
        .forEach(
            (position, width) ->
                Collections.addAll(fields, position, width.longest(), width.total()));
    return singletonMap(KEY, Joiner.on(';').join(fields));
  }
}
