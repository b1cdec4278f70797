package io.freshstats.stats;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Why a table gets no statistics from us. Mostly, a plain listing would misdescribe it. */
public enum Skip {
  EXCLUDED("the include and exclude settings leave it out"),
  REPLICATION_TARGET("it is a replication target, whose parameters come from the source"),
  OPTED_OUT("freshstats.enabled=false or skip.stats.autoupdate=true opts it out"),
  VIEW("it is a view"),
  TRANSACTIONAL("it is transactional, so its files hold deleted and uncommitted rows"),
  TABLE_FORMAT("it is an Iceberg, Delta, Hudi or Paimon table, which keeps its own statistics"),
  STORAGE_HANDLER("a storage handler holds its data"),
  SYMLINK_MANIFEST("its files are manifests that point to the data"),
  NOT_FILES("its Spark source is not one that is known to read plain files"),
  PARTITIONS_ON_DISK("Spark finds its partitions on disk and not in the catalog"),
  GLOB_PATH("its location is a glob pattern"),
  STREAMING_SINK("it is a streaming sink, whose _spark_metadata says which files count"),
  LOCATION_NOT_ALLOWED("hive.freshstats.schemes or hive.freshstats.paths rules its location out");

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

  private final String reason;

  Skip(String reason) {
    this.reason = reason;
  }

  /** A clause that reads on from "skipped because". */
  public String reason() {
    return reason;
  }

  /** Whether figures that we wrote before the table was skipped must be taken back. */
  public boolean removesOurStatistics() {
    return this != EXCLUDED;
  }

  /** The reason that the catalog alone shows, if there is one. */
  public static Optional<Skip> of(StoredTable table) {
    Map<String, String> parameters = table.parameters();
    Optional<String> provider = table.sparkProvider();
    String inputFormat = table.descriptor().inputFormat();
    String handler = parameters.getOrDefault("storage_handler", "");
    String tableType = parameters.getOrDefault("table_type", "");

    // As Hive's own updater decides. Replication's other parameters outlive a promotion.
    if (is(table.databaseParameters(), "repl.target.for", "true")) {
      return Optional.of(REPLICATION_TARGET);
    }
    if (is(parameters, "freshstats.enabled", "false")
        || is(parameters, "skip.stats.autoupdate", "true")) {
      return Optional.of(OPTED_OUT);
    }
    if (table.type().toUpperCase(Locale.ROOT).endsWith("VIEW")) {
      return Optional.of(VIEW);
    }
    if (is(parameters, "transactional", "true") || is(parameters, "TRANSACTIONAL", "true")) {
      return Optional.of(TRANSACTIONAL);
    }
    String formatNames = String.join(" ", tableType, provider.orElse(""), handler, inputFormat);
    if (TABLE_FORMATS.matcher(formatNames).find()) {
      return Optional.of(TABLE_FORMAT);
    }
    if (!handler.isEmpty()) {
      return Optional.of(STORAGE_HANDLER);
    }
    if (inputFormat.contains("Symlink")) {
      return Optional.of(SYMLINK_MANIFEST);
    }
    if (provider.isPresent() && !FILE_SOURCES.matcher(provider.get()).matches()) {
      return Optional.of(NOT_FILES);
    }
    if (provider.isPresent() && findsPartitionsOnDisk(table)) {
      return Optional.of(PARTITIONS_ON_DISK);
    }
    // The partitions of a table are read from their own locations, whatever the table's is.
    if (!table.isPartitioned() && GLOB.matcher(table.target().storage().location()).find()) {
      return Optional.of(GLOB_PATH);
    }
    return Optional.empty();
  }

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
