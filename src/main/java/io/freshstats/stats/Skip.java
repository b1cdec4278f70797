package io.freshstats.stats;

/** Why a table gets no statistics from us. Mostly, a plain listing would misdescribe it. */
public enum Skip {
  EXCLUDED("the include and exclude settings leave it out"),
  REPLICATION_TARGET("it is a replication target, whose parameters come from the source"),
  OPTED_OUT("freshstats.enabled=false or skip.stats.autoupdate=true opts it out"),
  DATABASE_OFF("its database has the property freshstats.enabled=false"),
  DATABASE_NOT_ON(
      "its database lacks the property freshstats.enabled=true, and"
          + " hive.freshstats.enabled.by.default is false"),
  VIEW("it is a view"),
  TRANSACTIONAL("it is transactional, so its files hold deleted and uncommitted rows"),
  TABLE_FORMAT("it is an Iceberg, Delta, Hudi or Paimon table, which keeps its own statistics"),
  STORAGE_HANDLER("a storage handler holds its data"),
  SYMLINK_MANIFEST("its files are manifests that point to the data"),
  NOT_FILES("its Spark source is not one that is known to read plain files"),
  PARTITIONS_ON_DISK("Spark finds its partitions on disk and not in the catalog"),
  GLOB_PATH("its location is a glob pattern"),
  UNUSUAL_GLOB(
      "its pathGlobFilter is not a customary one, and hive.freshstats.unusual.options is false"),
  STREAMING_SINK("it is a streaming sink, whose _spark_metadata says which files count"),
  LOCATION_NOT_ALLOWED("hive.freshstats.schemes or hive.freshstats.paths rules its location out");

  private final String reason;

  Skip(String reason) {
    this.reason = reason;
  }

  /** The reason as a clause that can follow "skipped because". */
  public String reason() {
    return reason;
  }

  /** Whether statistics that we wrote before the table was skipped must be removed. */
  public boolean removesOurStatistics() {
    return this != EXCLUDED;
  }
}
