package io.freshstats.spark.shim;

import com.google.common.collect.ImmutableList;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.util.DateTimeUtils$;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/** The settings with which a session reads tables. */
final class ReadSettings {
  /** The name of the reader for tables that Spark reads through one of Hive's SerDes. */
  static final String SERDE = "serde";

  private static final ImmutableList<String> OWN_READERS =
      ImmutableList.of("parquet", "orc", "avro", "csv", "json");

  private final SQLConf conf;
  private final Function<String, @Nullable String> hadoop;

  ReadSettings(SQLConf conf, Function<String, @Nullable String> hadoop) {
    this.conf = conf;
    this.hadoop = hadoop;
  }

  static ReadSettings of(SparkSession session) {
    return new ReadSettings(
        session.sessionState().conf(), session.sparkContext().hadoopConfiguration()::get);
  }

  boolean isCaseSensitive() {
    return conf.caseSensitiveAnalysis();
  }

  /** Names the table's reader, such as {@code parquet}, or {@link #SERDE} if Spark uses Hive's. */
  String readerOf(CatalogTable table) {
    String provider = Scala.optional(table.provider()).orElse("hive").toLowerCase(Locale.ROOT);
    if (!provider.equals("hive")) {
      return OWN_READERS.stream().filter(provider::contains).findFirst().orElse(provider);
    }
    String serde = Scala.optional(table.storage().serde()).orElse("").toLowerCase(Locale.ROOT);
    if (serde.contains("parquet") && converts("Parquet")) {
      return "parquet";
    }
    return serde.contains("orc") && converts("Orc") ? "orc" : SERDE;
  }

  private boolean converts(String format) {
    return !has("spark.sql.hive.convertMetastore" + format, "false");
  }

  /** Returns a setting of Spark SQL, if the session has set it. */
  Optional<String> get(String key) {
    return Optional.ofNullable(conf.getConfString(key, null));
  }

  /** Whether the session has set a setting of Spark SQL to this value, in any case of letters. */
  boolean has(String key, String value) {
    return get(key).filter(text -> text.trim().equalsIgnoreCase(value)).isPresent();
  }

  /** Returns a setting of Hadoop, which the session can override. False counts as not set. */
  Optional<String> getOfHadoop(String key) {
    return Optional.ofNullable(get(key).orElseGet(() -> hadoop.apply(key)))
        .filter(value -> !value.equals("false"));
  }

  /** The session's time zone as the user spelled it. */
  String zoneName() {
    return conf.sessionLocalTimeZone();
  }

  /** The session's time zone, in one form for all of its spellings. */
  ZoneId zone() {
    return DateTimeUtils$.MODULE$.getZoneId(zoneName()).normalized();
  }

  String corruptRecordColumn() {
    return conf.columnNameOfCorruptRecord();
  }
}
