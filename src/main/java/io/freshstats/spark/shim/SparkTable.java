package io.freshstats.spark.shim;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.freshstats.columns.Collector;
import io.freshstats.columns.ReadConditions;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.stats.AnalysisNote;
import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.Descriptor;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Fingerprint;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumns$;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** A table of Spark's catalog, seen as the listener sees it, so that both mean the same files. */
public final class SparkTable {
  private final CatalogTable catalogTable;
  private final StoredTable stored;
  final ReadSettings settings;
  private final TableReader reader;
  private final String directory;
  private final AnalysisNote note;

  // These take time in a wide table, and most plans need none of them.
  private final Supplier<ReadConditions> rowConditions;
  private final Supplier<Map<String, Column>> columns = Suppliers.memoize(this::findColumns);
  private final Supplier<InternalRow> valuesOfAbsent = Suppliers.memoize(this::findValuesOfAbsent);
  private final Supplier<Long> layout = Suppliers.memoize(this::digestLayout);

  public SparkTable(SparkSession session, CatalogTable table) {
    this(ReadSettings.of(session), table, StatsParameters.NONE, emptyMap());
  }

  /** Wraps the table as a session with default settings would read it. */
  public SparkTable(CatalogTable table) {
    this(new ReadSettings(new SQLConf(), key -> null), table, StatsParameters.NONE, emptyMap());
  }

  private SparkTable(
      ReadSettings settings,
      CatalogTable table,
      StatsParameters hidden,
      Map<String, String> hiveColumns) {
    this.settings = settings;
    this.reader = new TableReader(settings, table);
    this.rowConditions = Suppliers.memoize(reader::rowConditions);
    Map<String, String> parameters = Scala.javaMap(table.properties());
    parameters.putAll(hidden.asMap());
    // Spark takes its own keys out of the properties that it shows.
    Scala.optional(table.provider())
        .ifPresent(provider -> parameters.put("spark.sql.sources.provider", provider));
    if (table.tracksPartitionsInCatalog()) {
      parameters.put("spark.sql.partitionProvider", "catalog");
    }
    Map<String, String> options = Scala.javaMap(table.storage().properties());
    options.keySet().removeIf("path"::equalsIgnoreCase);
    this.catalogTable = table;
    this.stored =
        new StoredTable(
            0,
            TableName.of(null, table.database(), table.identifier().table()),
            table.tableType().name(),
            Lists.transform(
                Arrays.asList(table.partitionSchema().fields()),
                key -> key.dataType().catalogString()),
            hiveColumns,
            descriptor(table.storage()),
            options,
            parameters,
            emptyMap(),
            ColumnRows.NONE);
    this.directory =
        Scala.optional(table.storage().locationUri())
            .map(uri -> new Path(uri).toUri().getPath())
            .orElse("");
    // Hive 4 makes Spark's managed tables external, and still moves them with a rename.
    boolean isManaged =
        table.tableType().equals(CatalogTableType.MANAGED())
            || Boolean.parseBoolean(parameters.get("TRANSLATED_TO_EXTERNAL"));
    this.note = AnalysisNote.of(stored, directory, table.createTime(), isManaged);
  }

  public static TableIdentifier identifier(TableName name) {
    return new TableIdentifier(name.table(), Option.apply(name.database()));
  }

  /** The table as the catalog has it now, with the parameters that Spark hides. */
  public static SparkTable loadWhole(SparkSession session, TableName name) {
    SparkTable shown = load(session, name);
    return shown.with(shown.raw(session));
  }

  /** The table as the catalog has it now. */
  public static SparkTable load(SparkSession session, TableName name) {
    try {
      return new SparkTable(session, SparkShim.catalog(session).getTableMetadata(identifier(name)));
    } catch (AnalysisException e) {
      throw new IllegalStateException("Spark cannot load " + name + ": " + e.getSimpleMessage(), e);
    }
  }

  /** Fetches the table from the metastore, with all parameters. Empty without a Hive metastore. */
  public Optional<HiveCatalog.RawTable> raw(SparkSession session) {
    return HiveCatalog.of(session).map(catalog -> catalog.read(name()));
  }

  /** The same table with what Spark hides: the listener's fingerprint, and the job's mark. */
  public SparkTable with(Optional<HiveCatalog.RawTable> raw) {
    return raw.map(table -> new SparkTable(settings, catalogTable, table.statistics, table.columns))
        .orElse(this);
  }

  private static Descriptor descriptor(CatalogStorageFormat storage) {
    return new Descriptor(
        Scala.optional(storage.locationUri()).map(uri -> new Path(uri).toString()).orElse(null),
        Scala.optional(storage.inputFormat()).orElse(null),
        Scala.optional(storage.serde()).orElse(null));
  }

  public TableName name() {
    return stored.name();
  }

  public CatalogTable catalogTable() {
    return catalogTable;
  }

  public StoredTable stored() {
    return stored;
  }

  /**
   * Whether both have the same columns and read options, so that the same files would give the same
   * statistics.
   */
  public boolean hasLayoutOf(SparkTable other) {
    return layout() == other.layout();
  }

  /**
   * Whether both are the same table in the same directory, and give the same values for each
   * column. Unlike {@link #hasLayoutOf}, this allows for Spark's inference of the case of names.
   */
  public boolean isReadLike(SparkTable other) {
    return directory.equals(other.directory)
        && catalogTable.createTime() == other.catalogTable.createTime()
        && rowConditions().equals(other.rowConditions())
        && Maps.transformValues(columns(), Column::id)
            .equals(Maps.transformValues(other.columns(), Column::id));
  }

  /** A digest of the table's directory, creation time and columns, and of how it is read. */
  public long layout() {
    return layout.get();
  }

  private long digestLayout() {
    long digest = Digest.of(directory, catalogTable.createTime(), rowConditions().id());
    for (Column column : columns().values()) {
      digest = Digest.of(column.name(), column.id(), digest);
    }
    return Digest.of(catalogTable.schema().catalogString(), digest);
  }

  public TableReader reader() {
    return reader;
  }

  /** The conditions that decide which rows are read from the table's files. */
  public ReadConditions rowConditions() {
    return rowConditions.get();
  }

  /**
   * The path of the table's directory, without scheme and host, which Spark shows only sometimes.
   */
  String directory() {
    return directory;
  }

  /**
   * The note that the table should have, with its id in the sketch store. Spark hides the stored
   * note, so the id of a renamed table is right only on a copy made by {@link #with}.
   */
  public AnalysisNote note() {
    return note;
  }

  /**
   * The listener's last measurement of the whole table. Spark hides the fingerprint, so this is
   * present only on a copy made by {@link #with}.
   */
  public Optional<Measurement> listenersTotal() {
    return stored.target().statistics().fingerprint().map(Fingerprint::measurement);
  }

  /** Whether the listener's fingerprint of the table describes exactly these files. */
  public boolean isFingerprintOf(PartitionSet all) {
    return listenersTotal().filter(total -> total.filesDigest() == all.filesDigest()).isPresent();
  }

  /** A digest of the table's statistics, location, layout and time of last alter. */
  public long version() {
    return Digest.of(
        stored.target().statistics() + " " + stored.target().storage().location(),
        layout(),
        stored.lastAlteredAt(),
        Scala.optional(catalogTable.stats())
            .map(stats -> stats.sizeInBytes().longValue())
            .orElse(-1L));
  }

  /** The columns that can have statistics, by the {@link #key} of their names. */
  public Map<String, Column> columns() {
    return columns.get();
  }

  private Map<String, Column> findColumns() {
    Map<String, Column> found = new LinkedHashMap<>();
    addColumns(catalogTable.dataSchema(), false, found);
    addColumns(catalogTable.partitionSchema(), true, found);
    return Collections.unmodifiableMap(found);
  }

  /** Normalizes a column's name: lower case, unless the session is case-sensitive. */
  public String key(String column) {
    return settings.isCaseSensitive() ? column : column.toLowerCase(Locale.ROOT);
  }

  private void addColumns(StructType schema, boolean partitioning, Map<String, Column> to) {
    StructField[] fields = schema.fields();
    for (int i = 0; i < fields.length; i++) {
      if (!Column.whyUnsupported(fields[i]).isPresent()) {
        ReadConditions conditions = partitioning ? ReadConditions.NONE : reader.columnConditions(i);
        to.put(key(fields[i].name()), Column.of(fields[i], i, partitioning, conditions));
      }
    }
  }

  /** The data columns that can have statistics, in their order. */
  public List<Column> dataColumns() {
    return columns().values().stream().filter(column -> !column.isPartitioning()).collect(toList());
  }

  /** The data columns that have these ids, in their order. */
  public List<Column> dataColumns(Set<Long> ids) {
    return dataColumns().stream().filter(column -> ids.contains(column.id())).collect(toList());
  }

  /**
   * Sketches a data column for rows whose files lack it. Spark reads its default there, or null.
   */
  public SerializedSketch sketchOfAbsent(Column column, long rows) {
    Collector collector = column.newCollector();
    if (rows > 0) {
      column.collect(valuesOfAbsent.get(), column.position(), rows, collector);
    }
    return collector.pack();
  }

  private InternalRow findValuesOfAbsent() {
    return new GenericInternalRow(
        ResolveDefaultColumns$.MODULE$.getExistenceDefaultValues(catalogTable.dataSchema()));
  }

  /** The columns that cannot have statistics, each with the reason. */
  public Map<String, String> unsupportedColumns() {
    Map<String, String> reasons = new LinkedHashMap<>();
    for (StructField field : catalogTable.schema().fields()) {
      Column.whyUnsupported(field).ifPresent(reason -> reasons.put(field.name(), reason));
    }
    return reasons;
  }

  /** Fetches all partitions from the catalog. An unpartitioned table counts as one partition. */
  public List<ScanPartition> partitions(SparkSession session) {
    return stored.isPartitioned() ? partitionsWith(session, emptyMap()) : singletonList(whole());
  }

  /** The partitions that have these values for some of their keys. */
  public List<ScanPartition> partitionsWith(SparkSession session, Map<String, String> values) {
    return partitions(session, SparkShim.partitions(session, name(), values));
  }

  public List<ScanPartition> partitions(
      SparkSession session, List<CatalogTablePartition> partitions) {
    PartitionNames names = names(session);
    List<ScanPartition> scanned = new ArrayList<>();
    for (CatalogTablePartition partition : partitions) {
      StatsParameters statistics = StatsParameters.of(Scala.javaMap(partition.parameters()));
      StatsTarget target =
          stored.partition(
              0,
              names.of(Scala.javaMap(partition.spec())),
              descriptor(partition.storage()),
              statistics,
              ColumnRows.NONE);
      scanned.add(
          ScanPartition.of(
              this, target, () -> names.row(target.partitionName()), Optional.of(partition)));
    }
    return scanned;
  }

  public PartitionNames names(SparkSession session) {
    return new PartitionNames(catalogTable, session.sessionState().conf().sessionLocalTimeZone());
  }

  public ScanPartition whole() {
    return ScanPartition.of(this, stored.target(), InternalRow::empty, Optional.empty());
  }

  /** Describes a partition known only by location and values. It is given the table's format. */
  public ScanPartition partition(Path location, InternalRow values) {
    return partition(values.toString(), location.toString(), () -> values);
  }

  public ScanPartition partition(String name, String location, Supplier<InternalRow> values) {
    Storage format = stored.target().storage();
    Descriptor descriptor = new Descriptor(location, format.format(), format.serde());
    StatsTarget target =
        stored.partition(0, name, descriptor, StatsParameters.NONE, ColumnRows.NONE);
    return ScanPartition.of(this, target, values, Optional.empty());
  }
}
