package io.freshstats.stats;

import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** A table as the catalog holds it. */
public final class StoredTable {
  private static final String SPARK_SCHEMA = "spark.sql.sources.schema";

  /**
   * The options that select files. Spark ignores them when it lists a catalog table's partitions,
   * so we drop them for a partitioned table.
   */
  private static final Pattern LISTING_OPTION =
      Pattern.compile("(?i)pathGlobFilter|recursiveFileLookup|modified(Before|After)");

  /** Hive's table type, such as {@code EXTERNAL_TABLE}. */
  final String type;

  final Descriptor descriptor;
  final Map<String, String> databaseParameters;
  private final long id;
  private final TableName name;
  private final List<String> keyTypes;
  private final Map<String, String> serdeParameters;
  private final Map<String, String> parameters;
  private final ColumnRows columnRows;
  private final Map<String, String> columns;
  private final Map<String, String> hiveProperties;
  private final Map<String, String> sparkOptions;
  private final StatsParameters statistics;
  private final Supplier<RowLayout> layout = Suppliers.memoize(this::parseLayout);

  /**
   * Takes the maps over; the caller must not change them afterwards.
   *
   * @param columns the type of each data column, in their order
   */
  public StoredTable(
      long id,
      TableName name,
      String type,
      List<String> keyTypes,
      Map<String, String> columns,
      Descriptor descriptor,
      Map<String, String> serdeParameters,
      Map<String, String> parameters,
      Map<String, String> databaseParameters,
      ColumnRows columnRows) {
    this.id = id;
    this.name = name;
    this.type = type;
    this.keyTypes = keyTypes;
    this.descriptor = descriptor;
    this.serdeParameters = serdeParameters;
    this.parameters = parameters;
    this.databaseParameters = databaseParameters;
    this.columnRows = columnRows;
    this.hiveProperties = new HashMap<>(serdeParameters);
    hiveProperties.putAll(parameters);
    this.sparkOptions = new HashMap<>(serdeParameters);
    sparkOptions
        .keySet()
        .removeIf(key -> !keyTypes.isEmpty() && LISTING_OPTION.matcher(key).matches());
    this.columns = columns;
    this.statistics = StatsParameters.of(parameters);
  }

  public long id() {
    return id;
  }

  public TableName name() {
    return name;
  }

  public int partitionKeys() {
    return keyTypes.size();
  }

  /** The type of each data column as the metastore has it, in their order. */
  public Map<String, String> columns() {
    return columns;
  }

  /** A digest of the names and types of the first {@code count} columns. */
  long columnsDigest(int count) {
    return Digest.of(Iterables.limit(columns.entrySet(), count).toString());
  }

  public boolean isPartitioned() {
    return !keyTypes.isEmpty();
  }

  public Map<String, String> parameters() {
    return Collections.unmodifiableMap(parameters);
  }

  /** When the table was created or last altered, in milliseconds since 1970; 0 if unknown. */
  public long lastAlteredAt() {
    String seconds = parameters.getOrDefault("transient_lastDdlTime", "");
    return seconds.matches("\\d{1,12}") ? Long.parseLong(seconds) * 1000 : 0;
  }

  /** The source of a Spark data source table; empty for a table in a Hive format. */
  Optional<String> sparkProvider() {
    return Optional.ofNullable(parameters.get("spark.sql.sources.provider"))
        .filter(provider -> !provider.equalsIgnoreCase("hive"));
  }

  /** The table itself as the target of statistics. */
  public StatsTarget target() {
    Storage storage = storage(new Descriptor(location(), descriptor.inputFormat, descriptor.serde));
    StatsTarget.Kind kind =
        !isPartitioned() && isReadAsFiles()
            ? StatsTarget.Kind.TABLE_THAT_SPARK_LISTS
            : StatsTarget.Kind.TABLE;
    return StatsTarget.of(this, kind, id, "", descriptor.location, storage, statistics, columnRows);
  }

  /**
   * Returns the directory of the table's files. For a Spark data source that is the {@code path}
   * option if present, because the storage descriptor may hold only a placeholder.
   */
  String location() {
    Storage described = storage(descriptor);
    return described.engine() == Storage.Engine.SPARK
        ? described.option("path").orElse(descriptor.location)
        : descriptor.location;
  }

  /** The bytes on disk in our last total; 0 if there is none. */
  public long lastMeasuredSize() {
    return statistics.fingerprint().map(fingerprint -> fingerprint.measurement().size()).orElse(0L);
  }

  /**
   * Whether an alter shows no sign of changed files. The table must have our size, and the same
   * statistics, name and location as before. Neither version may be a skipped table.
   */
  public boolean hasSameFilesAs(StoredTable before) {
    return statistics.fingerprint().isPresent()
        && !statistics.lostSparkSize()
        && statistics.equals(before.statistics)
        && name.equals(before.name)
        && location().equals(before.location())
        && !Eligibility.ALL_NAMES.skip(this).isPresent()
        && !Eligibility.ALL_NAMES.skip(before).isPresent();
  }

  boolean hasSkewedCounts() {
    return statistics.supplement().isSkewed();
  }

  RowLayout layout() {
    return layout.get();
  }

  /**
   * Builds the layout from the columns' types. A Spark data source has its real schema in its
   * parameters, and the metastore's columns can be placeholders.
   */
  private RowLayout parseLayout() {
    StringBuilder json = new StringBuilder(parameters.getOrDefault(SPARK_SCHEMA, ""));
    for (int part = 0; parameters.containsKey(SPARK_SCHEMA + ".part." + part); part++) {
      json.append(parameters.get(SPARK_SCHEMA + ".part." + part));
    }
    List<String> types =
        RowLayout.typesInSparkSchema(sparkProvider().isPresent() ? json.toString() : "");
    return new RowLayout(
        types.isEmpty() ? Lists.newArrayList(Iterables.concat(columns.values(), keyTypes)) : types);
  }

  public StoredTable withStatistics(StatsParameters other) {
    Map<String, String> changed = new HashMap<>(parameters);
    changed.keySet().removeAll(statistics.asMap().keySet());
    changed.putAll(other.asMap());
    return new StoredTable(
        id,
        name,
        type,
        keyTypes,
        columns,
        descriptor,
        serdeParameters,
        changed,
        databaseParameters,
        columnRows);
  }

  /** One of this table's partitions, which has its own location and format. */
  public StatsTarget partition(
      long partitionId,
      String partitionName,
      Descriptor ownDescriptor,
      StatsParameters ownStatistics,
      ColumnRows ownColumnRows) {
    return StatsTarget.of(
        this,
        StatsTarget.Kind.PARTITION,
        partitionId,
        partitionName,
        ownDescriptor.location,
        storage(ownDescriptor),
        ownStatistics,
        ownColumnRows);
  }

  /**
   * Combines a descriptor with the table's read options. Both Hive and Spark take those options
   * from the table, whichever partition they read.
   */
  private Storage storage(Descriptor files) {
    return sparkProvider()
        .map(provider -> Storage.spark(files.location, provider, sparkOptions))
        .orElseGet(
            () -> Storage.hive(files.location, files.inputFormat, files.serde, hiveProperties));
  }

  /** Whether Spark, by default, uses its own file readers for this table, and not a Hive SerDe. */
  public boolean isReadAsFiles() {
    String serde = descriptor.serde.toLowerCase(Locale.ROOT);
    return sparkProvider().isPresent() || serde.contains("parquet") || serde.contains("orc");
  }
}
