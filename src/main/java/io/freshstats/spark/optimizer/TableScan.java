package io.freshstats.spark.optimizer;

import io.freshstats.spark.shim.Databases;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SkippingFileIndex;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Eligibility;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.jspecify.annotations.Nullable;

/** A leaf that reads a catalog table, on either of Spark's two read paths. */
final class TableScan {
  final LogicalPlan leaf;
  final SparkTable table;

  /** Spark's own listing, which only the file path has. */
  final Optional<FileIndex> index;

  private TableScan(
      SparkSession session, LogicalPlan leaf, CatalogTable table, @Nullable FileIndex index) {
    this.leaf = leaf;
    this.table = new SparkTable(session, table);
    this.index = Optional.ofNullable(index);
  }

  /** Empty if the leaf reads no catalog table, or one of a kind that the listener skips too. */
  static Optional<TableScan> of(SparkSession session, LogicalPlan leaf) {
    return recognize(session, leaf)
        .filter(TableScan::isInMetastore)
        .filter(scan -> !Eligibility.ALL_NAMES.skip(scan.table.stored()).isPresent())
        .filter(scan -> !Databases.wasSwitchedOff(session, scan.table.name()));
  }

  /** A table of another catalog can have the same name as one of the metastore's. */
  private boolean isInMetastore() {
    return Scala.optional(table.catalogTable().identifier().catalog())
        .map("spark_catalog"::equalsIgnoreCase)
        .orElse(true);
  }

  private static Optional<TableScan> recognize(SparkSession session, LogicalPlan leaf) {
    if (leaf instanceof HiveTableRelation) {
      return Optional.of(
          new TableScan(session, leaf, ((HiveTableRelation) leaf).tableMeta(), null));
    }
    if (!(leaf instanceof LogicalRelation) || leaf.isStreaming()) {
      return Optional.empty();
    }
    LogicalRelation relation = (LogicalRelation) leaf;
    if (!(relation.relation() instanceof HadoopFsRelation)) {
      return Optional.empty();
    }
    HadoopFsRelation files = (HadoopFsRelation) relation.relation();
    Class<?> kind = files.location().getClass();
    return Scala.optional(relation.catalogTable())
        .filter(
            table ->
                kind == CatalogFileIndex.class
                    || kind == InMemoryFileIndex.class
                    || kind == SkippingFileIndex.class)
        // Spark can find partitions below a table that the catalog holds as unpartitioned.
        .filter(table -> table.partitionSchema().length() == files.partitionSchema().length())
        .map(table -> new TableScan(session, leaf, table, files.location()));
  }

  /** Whether Spark has already chosen the partitions that this scan reads. */
  boolean isPruned() {
    return table.stored().isPartitioned()
        && (listing().isPresent()
            || SkippingFileIndex.of(leaf).isPresent()
            || prunedPartitions().isPresent());
  }

  /**
   * Whether the scan reads partitions of files, and reads the same values from them as an analysis.
   */
  boolean isSkippable() {
    return index.isPresent()
        && table.stored().isPartitioned()
        && table.reader().readsEachColumnAlone()
        && table.reader().hasOptions(Scala.javaMap(SparkShim.filesOf(leaf).get().options()));
  }

  /** Returns this scan with another index of its files. */
  TableScan reading(SparkSession session, FileIndex other) {
    HadoopFsRelation files = SparkShim.withIndex(SparkShim.filesOf(leaf).get(), other);
    CatalogTable metadata = table.catalogTable();
    return new TableScan(
        session, SparkShim.withFiles((LogicalRelation) leaf, files, metadata), metadata, other);
  }

  /** The files that it reads, if Spark has listed them. */
  Optional<InMemoryFileIndex> listing() {
    return index.filter(InMemoryFileIndex.class::isInstance).map(InMemoryFileIndex.class::cast);
  }

  Optional<List<CatalogTablePartition>> prunedPartitions() {
    return leaf instanceof HiveTableRelation
        ? SparkShim.prunedPartitions((HiveTableRelation) leaf)
        : Optional.empty();
  }

  /**
   * The factor by which Spark scales a file table's bytes when the catalog has no statistics. It is
   * 1 for a SerDe table.
   */
  double compressionFactor(SparkSettings settings) {
    return index.isPresent() ? settings.fileCompressionFactor() : 1;
  }

  /** Whether the attribute is one of the leaf's partition columns, however the query spells it. */
  boolean isPartitioning(Attribute column) {
    List<String> keys = Arrays.asList(table.catalogTable().partitionSchema().fieldNames());
    return SparkShim.output(leaf).stream()
        .anyMatch(
            own ->
                own.exprId().equals(column.exprId())
                    && keys.stream().map(table::key).anyMatch(table.key(own.name())::equals));
  }

  LogicalPlan with(Optional<CatalogStatistics> statistics, Map<String, String> properties) {
    return SparkShim.withStatistics(leaf, table.catalogTable(), statistics, properties);
  }
}
