package io.freshstats.spark.analyze;

import static io.freshstats.spark.shim.ColumnStatistics.fields;
import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;

import com.google.common.base.Splitter;
import io.freshstats.columns.ColumnSketch;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.spark.analyze.TableResult.Status;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Analysis;
import io.freshstats.stats.Delivery;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.PublicationMark;
import io.freshstats.stats.StatsParameters;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import scala.Option;

/** The statistics of a whole table, ready for the catalog. */
final class Publication {
  /** Spark stores a longer value in parts. */
  private static final int MAX_VALUE_LENGTH = 4000;

  private final PartitionSet partitions;
  private final ToLongFunction<ListedPartition> rowsOf;
  private final long filesDigest;
  private final long size;
  private final long rows;
  private final Map<String, CatalogColumnStat> columns = new HashMap<>();
  private final Map<String, String> unsafeColumns = new LinkedHashMap<>();

  /** The columns whose unknown widths keep the row count from being published. */
  private List<String> tooWide = emptyList();

  /**
   * Builds the statistics from the merged sketches.
   *
   * @param rowsOf the number of rows in each partition
   */
  Publication(
      PartitionSet partitions,
      ToLongFunction<ListedPartition> rowsOf,
      Entry total,
      List<Column> wanted,
      int bins) {
    SketchUnion merged = new SketchUnion().add(total);
    this.partitions = partitions;
    this.rowsOf = rowsOf;
    this.filesDigest = partitions.filesDigest();
    this.size = partitions.size();
    this.rows = total.rows();
    for (Column column : wanted) {
      ColumnSketch sketch =
          column.isPartitioning() ? partitions.sketch(column, rowsOf) : merged.column(column.id());
      try {
        columns.put(column.name(), ColumnStatistics.of(column, sketch, bins));
      } catch (ColumnStatistics.UnsafeException e) {
        unsafeColumns.put(column.name(), String.valueOf(e.getMessage()));
      }
    }
  }

  /** Returns why columns got no statistics, for the reasons that only their values show. */
  Map<String, String> skippedColumns() {
    Map<String, String> skipped = new LinkedHashMap<>(unsafeColumns);
    for (String column : tooWide) {
      skipped.put(
          column,
          "it has no statistics, and such columns are far wider here than Spark assumes, so Spark"
              + " gets no row count; with one it would broadcast too much");
    }
    return skipped;
  }

  /**
   * Stores the statistics and the table's note, unless the catalog already holds them. Like
   * ANALYZE, this reads the table again and writes all of it back.
   *
   * @param table the table as it was read a moment ago, with its raw statistics
   * @return empty if another writer has changed the table since then
   */
  Optional<Status> publish(
      SparkSession spark, SparkTable table, Deliveries deliveries, HiddenWidths widths) {
    StatsParameters before = table.stored().target().statistics();
    Optional<CatalogStatistics> ofSameData =
        Scala.optional(table.catalogTable().stats()).filter(old -> isOfSameData(old, table));
    Map<String, CatalogColumnStat> oldColumns =
        ofSameData.map(old -> Scala.javaMap(old.colStats())).orElse(emptyMap());
    Map<String, CatalogColumnStat> all = merged(table, oldColumns);
    tooWide = widths.unsafeColumns(partitions, rowsOf, ColumnStatistics.lengths(all));
    boolean alreadyStored =
        ofSameData.filter(old -> old.rowCount().isDefined() == tooWide.isEmpty()).isPresent()
            && !all.isEmpty()
            && fields(all).equals(fields(oldColumns));
    Optional<HiveCatalog> metastore = HiveCatalog.of(spark);
    if (!metastore.isPresent()) {
      if (!alreadyStored) {
        OptionalLong count = tooWide.isEmpty() ? OptionalLong.of(rows) : OptionalLong.empty();
        SparkShim.catalog(spark)
            .alterTableStats(
                SparkTable.identifier(table.name()),
                Option.apply(ColumnStatistics.ofTable(size, count, all)));
      }
      return Optional.of(alreadyStored ? Status.UNCHANGED : Status.PUBLISHED);
    }
    if (table.stored().isPartitioned() && before.takesDeliveries()) {
      deliveries.plan(distinctCounts(table, all), before);
    }
    Map<String, Analysis> analyses = deliveries.next(before);
    boolean unchanged =
        alreadyStored
            && (!PublicationMark.isOn(before) || PublicationMark.isOf(before, filesDigest));
    Status status = unchanged && analyses.isEmpty() ? Status.UNCHANGED : Status.PUBLISHED;
    if (status == Status.UNCHANGED && before.analysisNote().equals(Optional.of(table.note()))) {
      return Optional.of(status);
    }
    HiveCatalog.RawTable raw = metastore.get().read(table.name());
    if (isOvertaken(before, raw.statistics)) {
      return Optional.empty();
    }
    Map<String, String> statistics = new HashMap<>(Delivery.add(raw.statistics, analyses));
    statistics.put(StatsParameters.ANALYSIS_NOTE, table.note().toString());
    if (!unchanged) {
      statistics.keySet().removeIf(key -> key.startsWith(StatsParameters.SPARK_PREFIX));
      statistics.putAll(parameters(table, all));
      statistics.putAll(
          PublicationMark.toParameters(table.stored(), filesDigest, ofSameData.isPresent()));
    }
    raw.replace(statistics);
    SparkShim.catalog(spark).refreshTable(SparkTable.identifier(table.name()));
    return Optional.of(status);
  }

  /**
   * Whether the catalog's statistics describe the same rows and columns as ours. Our own mark shows
   * that by the files. For a user's ANALYZE, the size and the row count must do.
   */
  private boolean isOfSameData(CatalogStatistics old, SparkTable table) {
    boolean isOurs = PublicationMark.isOf(table.stored().target().statistics(), filesDigest);
    boolean hasSameRows =
        old.rowCount().isDefined() ? old.rowCount().get().longValue() == rows : isOurs;
    return hasSameRows
        && (isOurs || old.sizeInBytes().longValue() == size)
        && !PublicationMark.isOfOtherColumns(table.stored());
  }

  /**
   * Whether Spark's size or the fingerprint changed between two reads of the table. A change does
   * not count if the listener has merely recorded the same files that we analyzed.
   */
  private boolean isOvertaken(StatsParameters before, StatsParameters now) {
    OptionalLong planned = now.number(StatsParameters.SPARK_TOTAL_SIZE);
    Optional<Long> files = now.recorded().map(Measurement::filesDigest);
    boolean caughtUp = files.equals(Optional.of(filesDigest)) && planned.equals(now.plannedSize());
    return !caughtUp
        && !(planned.equals(before.number(StatsParameters.SPARK_TOTAL_SIZE))
            && files.equals(before.recorded().map(Measurement::filesDigest)));
  }

  /** Combines the new statistics with the old ones of columns that were not analyzed this time. */
  private Map<String, CatalogColumnStat> merged(
      SparkTable table, Map<String, CatalogColumnStat> old) {
    Map<String, CatalogColumnStat> all = new HashMap<>(old);
    all.keySet().retainAll(Arrays.asList(table.catalogTable().schema().fieldNames()));
    all.keySet().removeAll(unsafeColumns.keySet());
    all.putAll(columns);
    return all;
  }

  private static Map<Column, Long> distinctCounts(
      SparkTable table, Map<String, CatalogColumnStat> all) {
    Map<Column, Long> counts = new LinkedHashMap<>();
    for (Column column : table.columns().values()) {
      CatalogColumnStat statistics = all.get(column.name());
      if (statistics != null && !column.isPartitioning()) {
        counts.put(column, ColumnStatistics.distinctValues(statistics));
      }
    }
    return counts;
  }

  /**
   * Returns the statistics under Spark's keys. The size is the listener's planned size, which
   * includes the broadcast guard, if the listener has measured these same files.
   */
  private Map<String, String> parameters(SparkTable table, Map<String, CatalogColumnStat> all) {
    boolean seen =
        table.listenersTotal().filter(total -> total.filesDigest() == filesDigest).isPresent();
    long planned = seen ? table.stored().target().statistics().plannedSize().orElse(size) : size;
    Map<String, String> parameters = new HashMap<>();
    parameters.put(StatsParameters.SPARK_TOTAL_SIZE, Long.toString(planned));
    if (tooWide.isEmpty()) {
      parameters.put(StatsParameters.SPARK_NUM_ROWS, Long.toString(rows));
    }
    fields(all)
        .forEach((field, value) -> put(parameters, StatsParameters.SPARK_COLUMNS + field, value));
    return parameters;
  }

  private static void put(Map<String, String> parameters, String key, String value) {
    if (value.length() <= MAX_VALUE_LENGTH) {
      parameters.put(key, value);
      return;
    }
    List<String> parts = Splitter.fixedLength(MAX_VALUE_LENGTH).splitToList(value);
    parameters.put(key + ".numParts", Integer.toString(parts.size()));
    for (int part = 0; part < parts.size(); part++) {
      parameters.put(key + ".part." + part, parts.get(part));
    }
  }
}
