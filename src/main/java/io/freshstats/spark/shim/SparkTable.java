package io.freshstats.spark.shim;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;

import com.google.common.collect.Lists;
import io.freshstats.columns.EntryId;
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
import java.util.HashMap;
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
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** A table of Spark's catalog, seen as the listener sees it, so that both mean the same files. */
public final class SparkTable {
  private final CatalogTable catalogTable;
  private final StoredTable stored;
  private final ReadSettings settings;
  final long layoutDigest;
  final boolean isReadThroughSerde;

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
    this.isReadThroughSerde = settings.readerOf(table).equals("serde");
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
    List<String> columns = new ArrayList<>();
    for (StructField field : table.dataSchema().fields()) {
      columns.add(EntryId.column(field.name(), field.dataType().catalogString()));
    }
    Map<String, String> reading = new HashMap<>(options);
    reading.putAll(settings.of(table));
    if (settings.isCaseSensitive()) {
      reading.put("names", Arrays.toString(table.dataSchema().fieldNames()));
    }
    this.layoutDigest = EntryId.layoutDigest(stored, columns, reading, table.createTime());
  }

  public static TableIdentifier identifier(TableName name) {
    return new TableIdentifier(name.table(), Option.apply(name.database()));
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

  public long layout() {
    return Digest.of(catalogTable.partitionSchema().catalogString(), layoutDigest);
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
        layoutDigest,
        stored.lastAlteredAt(),
        Scala.optional(catalogTable.stats())
            .map(stats -> stats.sizeInBytes().longValue())
            .orElse(-1L));
  }

  /** The columns that can have statistics, by the {@link #key} of their names. */
  public Map<String, Column> columns() {
    Map<String, Column> columns = new LinkedHashMap<>();
    addColumns(catalogTable.dataSchema(), false, columns);
    addColumns(catalogTable.partitionSchema(), true, columns);
    return columns;
  }

  /** Normalizes a column's name: lower case, unless the session is case-sensitive. */
  public String key(String column) {
    return settings.isCaseSensitive() ? column : column.toLowerCase(Locale.ROOT);
  }

  private void addColumns(StructType schema, boolean partitioning, Map<String, Column> to) {
    StructField[] fields = schema.fields();
    for (int i = 0; i < fields.length; i++) {
      if (!Column.whyUnsupported(fields[i]).isPresent()) {
        to.put(key(fields[i].name()), Column.of(fields[i], i, partitioning));
      }
    }
  }

  /** The data columns at these positions, in their order. */
  public List<Column> dataColumns(Set<Integer> positions) {
    List<Column> columns = new ArrayList<>(columns().values());
    columns.removeIf(column -> column.isPartitioning() || !positions.contains(column.position()));
    return columns;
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
