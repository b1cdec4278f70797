package io.freshstats.spark.optimizer;

import static java.util.Collections.singletonMap;

import com.google.auto.value.AutoValue;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import io.freshstats.spark.shim.Scala;
import io.freshstats.stats.DecodedSize;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;

/**
 * A scan's bytes on disk, rows and decoded size, which Spark's own statistics cannot hold together.
 * It travels from the optimizer to the planner in the catalog table's {@code ignoredProperties}.
 */
@AutoValue
abstract class ScanSize {
  private static final String KEY = "freshstats.scan";

  /** The bytes on disk of the partitions that are read, including all columns. */
  abstract long bytes();

  abstract OptionalLong rows();

  abstract Optional<DecodedSize> decoded();

  /** The factor by which the listener's broadcast guard has raised the whole table's size. */
  abstract double guardFactor();

  /** Where the figures came from, in words for the join report. */
  abstract String source();

  static ScanSize of(
      long bytes, OptionalLong rows, Optional<DecodedSize> decoded, double factor, String source) {
    return new AutoValue_ScanSize(bytes, rows, decoded, factor, source);
  }

  static Optional<ScanSize> of(CatalogTable table) {
    return Scala.optional(table.ignoredProperties().get(KEY))
        .map(text -> Splitter.on(';').splitToList(text))
        .map(
            fields -> {
              long rows = Long.parseLong(fields.get(1));
              long decoded = Long.parseLong(fields.get(2));
              return of(
                  Long.parseLong(fields.get(0)),
                  rows < 0 ? OptionalLong.empty() : OptionalLong.of(rows),
                  decoded < 0
                      ? Optional.empty()
                      : Optional.of(DecodedSize.of(decoded, Long.parseLong(fields.get(3)))),
                  Double.parseDouble(fields.get(4)),
                  fields.get(5));
            });
  }

  Map<String, String> asProperties() {
    return singletonMap(
        KEY,
        Joiner.on(';')
            .join(
                bytes(),
                rows().orElse(-1),
                decoded().map(DecodedSize::total).orElse(-1L),
                decoded().map(DecodedSize::largestColumn).orElse(-1L),
                guardFactor(),
                source()));
  }
}
