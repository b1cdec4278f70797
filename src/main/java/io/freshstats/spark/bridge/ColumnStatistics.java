package io.freshstats.spark.bridge;

import io.freshstats.columns.ColumnSketch;
import io.freshstats.support.Failures;
import java.math.BigDecimal;
import java.util.Arrays;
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

  /** The complete statistics of a column, with a histogram unless it is to have 0 bins. */
  public static CatalogColumnStat of(Column column, ColumnSketch sketch, int bins)
      throws UnsafeException {
    Optional<BigDecimal> min = sketch.min();
    Optional<BigDecimal> max = sketch.max();
    if (sketch.isUnbounded()) {
      throw new UnsafeException("it holds NaN or an infinity, on which Spark's planner fails");
    }
    long distinct = sketch.distinctValues();
    Optional<Histogram> histogram = Optional.empty();
    if (min.isPresent() && max.isPresent()) {
      BigDecimal width = max.get().subtract(min.get());
      if (Double.isInfinite(width.doubleValue())) {
        throw new UnsafeException("its range is too wide for Spark's planner");
      }
      distinct = (long) Math.min((double) distinct, valuesIn(column, width.doubleValue()));
      if (bins > 0 && column.kind != Column.Kind.BOOLEAN) {
        histogram = histogram(column, sketch, distinct, bins);
      }
    }
    boolean measuredLengths = column.hasLength() && sketch.values() > 0;
    long fixedLength = column.type.defaultSize();
    ColumnStat statistics =
        new ColumnStat(
            Scala.some(BigInt.apply(distinct)),
            option(min.map(column::toSpark)),
            option(max.map(column::toSpark)),
            Scala.some(BigInt.apply(sketch.nulls())),
            Scala.some(measuredLengths ? sketch.averageLength() : fixedLength),
            Scala.some(measuredLengths ? sketch.greatestLength() : fixedLength),
            option(histogram),
            VERSION);
    return toText(column, statistics);
  }

  /** As {@link #of}, for a caller that has no use for the reason. */
  public static Optional<CatalogColumnStat> ifSafe(Column column, ColumnSketch sketch, int bins) {
    try {
      return Optional.of(of(column, sketch, bins));
    } catch (UnsafeException e) {
      return Optional.empty();
    }
  }

  /**
   * The statistics for a column that also has values of which nothing is known: its bounds are
   * those of its type. Spark needs some, or it takes every comparison for false.
   */
  public static Optional<CatalogColumnStat> widened(Column column, CatalogColumnStat known) {
    if (column.hasLength()) {
      return Optional.of(known);
    }
    List<BigDecimal> range = column.range();
    if (range.isEmpty()) {
      return Optional.empty();
    }
    ColumnStat statistics =
        Scala.copy(
            known.toPlanStat(column.name(), column.type),
            "min",
            Scala.some(column.toSpark(range.get(0))),
            "max",
            Scala.some(column.toSpark(range.get(1))),
            "histogram",
            Scala.none());
    return Optional.of(statistics.toCatalogColumnStat(column.name(), column.type));
  }

  /** The statistics of a whole table, for a part of it that has fewer rows. */
  public static Optional<CatalogColumnStat> narrowed(
      CatalogStatistics table, Column column, long rows) {
    double share = Math.min(1, (double) rows / Math.max(1, table.rowCount().get().longValue()));
    return Scala.optional(table.colStats().get(column.name()))
        .map(
            whole -> {
              long nulls = Scala.optional(whole.nullCount()).map(BigInt::longValue).orElse(0L);
              return Scala.copy(
                  whole,
                  "distinctCount",
                  Scala.some(BigInt.apply(Math.min(distinctValues(whole), rows))),
                  "nullCount",
                  Scala.some(BigInt.apply((long) Math.ceil((double) nulls * share))));
            });
  }

  public static long distinctValues(CatalogColumnStat statistics) {
    return Scala.optional(statistics.distinctCount()).map(BigInt::longValue).orElse(0L);
  }

  public static CatalogStatistics ofTable(
      long size, OptionalLong rows, Map<String, CatalogColumnStat> columns) {
    return new CatalogStatistics(
        BigInt.apply(size),
        rows.isPresent() ? Scala.some(BigInt.apply(rows.getAsLong())) : Scala.none(),
        Scala.map(columns));
  }

  private static CatalogColumnStat toText(Column column, ColumnStat statistics)
      throws UnsafeException {
    try {
      CatalogColumnStat text = statistics.toCatalogColumnStat(column.name(), column.type);
      text.toPlanStat(column.name(), column.type);
      return text;
    } catch (RuntimeException e) {
      throw new UnsafeException("Spark cannot read its bounds back: " + Failures.describe(e));
    }
  }

  /** How many different values fit between two that lie so far apart. */
  private static double valuesIn(Column column, double width) {
    if (column.isFloating()) {
      return width == 0 ? 1 : Double.POSITIVE_INFINITY;
    }
    return Math.rint(width * Math.pow(10, column.scale)) + 1;
  }

  private static Optional<Histogram> histogram(
      Column column, ColumnSketch sketch, long distinct, int binCount) {
    double[] ends = sketch.binEnds(binCount);
    if (ends.length == 0) {
      return Optional.empty();
    }
    // The planner asserts that the bins reach the bounds, which it reads through their text.
    double least = Double.parseDouble(column.toSpark(sketch.min().get()).toString());
    double greatest = Double.parseDouble(column.toSpark(sketch.max().get()).toString());
    for (int i = 0; i <= binCount; i++) {
      double end =
          column.kind == Column.Kind.FLOAT
              ? Double.parseDouble(Float.toString((float) ends[i]))
              : ends[i];
      ends[i] =
          i == 0 ? least : i == binCount ? greatest : Math.max(least, Math.min(greatest, end));
    }
    double height = (double) sketch.values() / binCount;
    double[] room = new double[binCount];
    Arrays.setAll(room, i -> Math.min(Math.ceil(height), valuesIn(column, ends[i + 1] - ends[i])));
    double level = level(room, distinct + binCount - 1.0);
    HistogramBin[] bins = new HistogramBin[binCount];
    Arrays.setAll(
        bins,
        i ->
            new HistogramBin(
                ends[i], ends[i + 1], Math.max(1, Math.round(Math.min(room[i], level)))));
    return Optional.of(new Histogram(height, bins));
  }

  /**
   * No sketch says how many distinct values a bin has. They are spread as evenly as the room in the
   * bins allows; this is the number in each bin that is not full. Neighbours share their end.
   */
  private static double level(double[] room, double distinct) {
    double[] ascending = Arrays.stream(room).sorted().toArray();
    double left = distinct;
    for (int full = 0; full < ascending.length; full++) {
      double share = left / (ascending.length - full);
      if (share <= ascending[full]) {
        return share;
      }
      left -= ascending[full];
    }
    return Double.POSITIVE_INFINITY;
  }

  private static <T> Option<T> option(Optional<T> value) {
    return value.map(Scala::some).orElse(Scala.none());
  }
}
