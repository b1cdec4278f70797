package io.freshstats.spark.shim;

import io.freshstats.columns.ColumnSketch;
import io.freshstats.columns.ColumnType;
import io.freshstats.support.Failures;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.plans.logical.ColumnStat;
import org.apache.spark.sql.catalyst.plans.logical.Histogram;
import org.apache.spark.sql.catalyst.plans.logical.HistogramBin;
import scala.Option;
import scala.math.BigInt;

/** Turns sketches into what Spark's ANALYZE would write. Spark's own classes make the text. */
public final class ColumnStatistics {
  /** The column's values are such that Spark's planner would fail on their statistics. */
  public static final class UnsafeException extends Exception {
    UnsafeException(String message) {
      super(message);
    }
  }

  private static final int VERSION = 2;

  private ColumnStatistics() {}

  /** Returns a column's complete statistics, with a histogram if {@code bins} is above 0. */
  public static CatalogColumnStat of(Column column, ColumnSketch sketch, int bins)
      throws UnsafeException {
    Optional<BigDecimal> min = sketch.min();
    Optional<BigDecimal> max = sketch.max();
    if (sketch.isUnbounded()) {
      throw new UnsafeException("it holds NaN or an infinity, on which Spark's planner fails");
    }
    long distinct = sketch.distinctValues();
    Option<Histogram> histogram = Option.empty();
    if (min.isPresent() && max.isPresent()) {
      BigDecimal width = max.get().subtract(min.get());
      if (Double.isInfinite(width.doubleValue())) {
        throw new UnsafeException("its range is too wide for Spark's planner");
      }
      distinct = (long) Math.min((double) distinct, column.type().valuesIn(width.doubleValue()));
      if (bins > 0 && column.type().kind() != ColumnType.Kind.BOOLEAN) {
        histogram = histogram(column, sketch, distinct, bins);
      }
    }
    boolean measuredLengths = column.type().hasLength() && sketch.values() > 0;
    long fixedLength = column.sparkType().defaultSize();
    ColumnStat statistics =
        new ColumnStat(
            Option.apply(BigInt.apply(distinct)),
            Option.apply(min.map(column::toSpark).orElse(null)),
            Option.apply(max.map(column::toSpark).orElse(null)),
            Option.apply(BigInt.apply(sketch.nulls())),
            Option.apply(measuredLengths ? sketch.averageLength() : fixedLength),
            Option.apply(measuredLengths ? sketch.greatestLength() : fixedLength),
            histogram,
            VERSION);
    try {
      CatalogColumnStat text = statistics.toCatalogColumnStat(column.name(), column.sparkType());
      text.toPlanStat(column.name(), column.sparkType());
      return text;
    } catch (RuntimeException e) {
      throw new UnsafeException("Spark cannot read its bounds back: " + Failures.describe(e));
    }
  }

  /** Like {@link #of}, but returns empty instead of throwing. */
  public static Optional<CatalogColumnStat> ifSafe(Column column, ColumnSketch sketch, int bins) {
    try {
      return Optional.of(of(column, sketch, bins));
    } catch (UnsafeException e) {
      return Optional.empty();
    }
  }

  /**
   * Widens the bounds to the whole range of the type, for a column that also has unanalyzed values.
   * The bounds cannot just be dropped, because Spark would then take every comparison to be false.
   * Empty for a floating-point column, whose type has no usable range.
   */
  public static Optional<CatalogColumnStat> widened(Column column, CatalogColumnStat known) {
    if (column.type().hasLength()) {
      return Optional.of(known);
    }
    List<BigDecimal> range = column.type().range();
    if (range.isEmpty()) {
      return Optional.empty();
    }
    ColumnStat old = known.toPlanStat(column.name(), column.sparkType());
    ColumnStat statistics =
        new ColumnStat(
            old.distinctCount(),
            Option.apply(column.toSpark(range.get(0))),
            Option.apply(column.toSpark(range.get(1))),
            old.nullCount(),
            old.avgLen(),
            old.maxLen(),
            Option.empty(),
            old.version());
    return Optional.of(statistics.toCatalogColumnStat(column.name(), column.sparkType()));
  }

  /** Scales a column's statistics from the whole table down to {@code rows} of its rows. */
  public static Optional<CatalogColumnStat> narrowed(
      CatalogStatistics table, Column column, long rows) {
    double share = Math.min(1, (double) rows / Math.max(1, table.rowCount().get().longValue()));
    return Scala.optional(table.colStats().get(column.name()))
        .map(
            whole -> {
              long nulls = Scala.optional(whole.nullCount()).map(BigInt::longValue).orElse(0L);
              return new CatalogColumnStat(
                  Option.apply(BigInt.apply(Math.min(distinctValues(whole), rows))),
                  whole.min(),
                  whole.max(),
                  Option.apply(BigInt.apply((long) Math.ceil((double) nulls * share))),
                  whole.avgLen(),
                  whole.maxLen(),
                  whole.histogram(),
                  whole.version());
            });
  }

  /** Columns' statistics as Spark stores them, but without the prefix of their keys. */
  public static Map<String, String> fields(Map<String, CatalogColumnStat> columns) {
    Map<String, String> fields = new HashMap<>();
    columns.forEach((name, column) -> fields.putAll(Scala.javaMap(column.toMap(name))));
    return fields;
  }

  /** Whether the statistics suit the column's type, judging by their bounds. */
  public static boolean fit(Column column, CatalogColumnStat statistics) {
    try {
      statistics.toPlanStat(column.name(), column.sparkType());
    } catch (RuntimeException boundOfAnotherType) {
      return false;
    }
    return statistics.min().isDefined()
        == (!column.type().hasLength() && distinctValues(statistics) > 0);
  }

  /** The average length of each column that has one, by the column's name. */
  public static Map<String, Long> lengths(Map<String, CatalogColumnStat> columns) {
    Map<String, Long> lengths = new HashMap<>();
    columns.forEach(
        (name, column) ->
            Scala.optional(column.avgLen()).ifPresent(length -> lengths.put(name, (Long) length)));
    return lengths;
  }

  public static long distinctValues(CatalogColumnStat statistics) {
    return Scala.optional(statistics.distinctCount()).map(BigInt::longValue).orElse(0L);
  }

  public static CatalogStatistics ofTable(
      long size, OptionalLong rows, Map<String, CatalogColumnStat> columns) {
    return new CatalogStatistics(
        BigInt.apply(size),
        rows.isPresent() ? Option.apply(BigInt.apply(rows.getAsLong())) : Option.empty(),
        Scala.map(columns));
  }

  private static Option<Histogram> histogram(
      Column column, ColumnSketch sketch, long distinct, int binCount) {
    double[] ends = sketch.binEnds(binCount);
    if (ends.length == 0) {
      return Option.empty();
    }
    // The planner asserts that the bins reach the bounds, which it reads through their text.
    double least = Double.parseDouble(column.toSpark(sketch.min().get()).toString());
    double greatest = Double.parseDouble(column.toSpark(sketch.max().get()).toString());
    for (int i = 0; i <= binCount; i++) {
      double end =
          column.type().kind() == ColumnType.Kind.FLOAT
              ? Double.parseDouble(Float.toString((float) ends[i]))
              : ends[i];
      ends[i] =
          i == 0 ? least : i == binCount ? greatest : Math.max(least, Math.min(greatest, end));
    }
    double height = (double) sketch.values() / binCount;
    long[] distinctPerBin = column.type().spread(distinct, ends, height);
    HistogramBin[] bins = new HistogramBin[binCount];
    Arrays.setAll(bins, i -> new HistogramBin(ends[i], ends[i + 1], distinctPerBin[i]));
    return Option.apply(new Histogram(height, bins));
  }
}
