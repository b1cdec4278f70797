package io.freshstats.stats;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Decides from the settings and the catalog which tables get statistics. Looks at no file. */
public final class Eligibility {
  /** For a caller that does not know the listener's settings. */
  public static final Eligibility ALL_NAMES =
      new Eligibility(name -> true, /* enabledByDefault= */ true);

  private static final Pattern TABLE_FORMATS =
      Pattern.compile("iceberg|\\bdelta\\b|hudi|hoodie|paimon", Pattern.CASE_INSENSITIVE);
  private static final Pattern FILE_SOURCES =
      Pattern.compile(
          "parquet|orc|csv|json|text|avro|xml|binaryfile|libsvm|image"
              + "|com\\.databricks\\.spark\\.(csv|avro)"
              + "|org\\.apache\\.spark\\.sql\\.(hive\\.|execution\\.datasources\\.(v2\\.)?|v2\\.)?"
              + "(parquet|orc|csv|json|text|avro|xml|binaryfile)(\\.\\w+)?",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern GLOB = Pattern.compile("[{}\\[\\]*?\\\\]");

  private final Predicate<TableName> included;

  private final boolean enabledByDefault;

  public Eligibility(Predicate<TableName> included, boolean enabledByDefault) {
    this.included = included;
    this.enabledByDefault = enabledByDefault;
  }

  /** Whether the include and exclude patterns let a table in. */
  public boolean covers(TableName name) {
    return included.test(name);
  }

  /** Returns why the table must be skipped, if the settings or the catalog show a reason. */
  public Optional<Skip> skip(StoredTable table) {
    DatabaseSwitch database = DatabaseSwitch.of(table.databaseParameters);
    Optional<Skip> own = skipWithoutDatabase(table);
    if (own.isPresent() || database.isOn(enabledByDefault)) {
      return own;
    }
    return Optional.of(database == DatabaseSwitch.OFF ? Skip.DATABASE_OFF : Skip.DATABASE_NOT_ON);
  }

  /**
   * Does what {@link #skip} does, but ignores the switch of the table's database. This is for the
   * table of a client's call, which comes without its database's properties.
   */
  public Optional<Skip> skipWithoutDatabase(StoredTable table) {
    if (!covers(table.name())) {
      return Optional.of(Skip.EXCLUDED);
    }
    Map<String, String> parameters = table.parameters();
    Optional<String> provider = table.sparkProvider();
    String inputFormat = table.descriptor.inputFormat;
    String handler = parameters.getOrDefault("storage_handler", "");
    String tableType = parameters.getOrDefault("table_type", "");

    // Hive's own statistics updater uses the same test. Replication's other parameters would
    // mislead, because they stay after a replica is promoted.
    if (is(table.databaseParameters, "repl.target.for", "true")) {
      return Optional.of(Skip.REPLICATION_TARGET);
    }
    if (is(parameters, DatabaseSwitch.KEY, "false")
        || is(parameters, "skip.stats.autoupdate", "true")) {
      return Optional.of(Skip.OPTED_OUT);
    }
    if (table.type.toUpperCase(Locale.ROOT).endsWith("VIEW")) {
      return Optional.of(Skip.VIEW);
    }
    if (is(parameters, "transactional", "true") || is(parameters, "TRANSACTIONAL", "true")) {
      return Optional.of(Skip.TRANSACTIONAL);
    }
    String formatNames = String.join(" ", tableType, provider.orElse(""), handler, inputFormat);
    if (TABLE_FORMATS.matcher(formatNames).find()) {
      return Optional.of(Skip.TABLE_FORMAT);
    }
    if (!handler.isEmpty()) {
      return Optional.of(Skip.STORAGE_HANDLER);
    }
    if (inputFormat.contains("Symlink")) {
      return Optional.of(Skip.SYMLINK_MANIFEST);
    }
    if (provider.isPresent() && !FILE_SOURCES.matcher(provider.get()).matches()) {
      return Optional.of(Skip.NOT_FILES);
    }
    if (provider.isPresent() && findsPartitionsOnDisk(table)) {
      return Optional.of(Skip.PARTITIONS_ON_DISK);
    }
    // The partitions of a table are read from their own locations, whatever the table's is.
    if (!table.isPartitioned() && GLOB.matcher(table.target().storage().location()).find()) {
      return Optional.of(Skip.GLOB_PATH);
    }
    return Optional.empty();
  }

  /** Whether Spark discovers the table's partitions from directories, and not from the catalog. */
  private static boolean findsPartitionsOnDisk(StoredTable table) {
    Map<String, String> parameters = table.parameters();
    if (table.isPartitioned()) {
      return !is(parameters, "spark.sql.partitionProvider", "catalog");
    }
    return !parameters.getOrDefault("spark.sql.sources.schema.numPartCols", "0").equals("0");
  }

  private static boolean is(Map<String, String> parameters, String key, String value) {
    return parameters.getOrDefault(key, "").trim().equalsIgnoreCase(value);
  }
}
