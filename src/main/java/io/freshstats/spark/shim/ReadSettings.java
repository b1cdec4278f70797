package io.freshstats.spark.shim;

import com.google.common.collect.ImmutableListMultimap;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** The settings of a session that change which rows and values Spark reads from a table's files. */
final class ReadSettings {
  private static final String SQL = "spark.sql.";

  /** For each kind of reader, its settings without {@link #SQL}. */
  private static final ImmutableListMultimap<String, String> BY_READER =
      ImmutableListMultimap.<String, String>builder()
          .putAll(
              "parquet",
              "caseSensitive",
              "parquet.binaryAsString",
              "parquet.int96AsTimestamp",
              "parquet.int96TimestampConversion",
              "parquet.datetimeRebaseModeInRead",
              "parquet.int96RebaseModeInRead",
              "parquet.fieldId.read.enabled",
              "legacy.parquet.nanosAsLong")
          .putAll("orc", "caseSensitive", "orc.impl")
          .putAll("avro", "caseSensitive", "avro.datetimeRebaseModeInRead")
          .putAll(
              "csv",
              "legacy.timeParserPolicy",
              "columnNameOfCorruptRecord",
              "csv.parser.columnPruning.enabled",
              "legacy.csv.enableDateTimeParsingFallback")
          .putAll(
              "json",
              "legacy.timeParserPolicy",
              "columnNameOfCorruptRecord",
              "json.enablePartialResults",
              "legacy.json.allowEmptyString.enabled",
              "legacy.json.enableDateTimeParsingFallback")
          .build();

  /** For each kind of reader, its Hadoop settings, which a session can override too. */
  private static final ImmutableListMultimap<String, String> HADOOP_BY_READER =
      ImmutableListMultimap.<String, String>builder()
          .putAll(
              "serde",
              "mapreduce.input.fileinputformat.input.dir.recursive",
              "mapred.input.dir.recursive",
              "textinputformat.record.delimiter",
              "parquet.column.index.access",
              "orc.force.positional.evolution")
          .put("orc", "orc.force.positional.evolution")
          .put("avro", "avro.mapred.ignore.inputs.without.extension")
          .build();

  private static final SQLConf DEFAULTS = new SQLConf();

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

  /** Names the table's reader, such as {@code parquet}, or {@code serde} if Spark uses Hive's. */
  String readerOf(CatalogTable table) {
    String provider = Scala.optional(table.provider()).orElse("hive").toLowerCase(Locale.ROOT);
    if (!provider.equals("hive")) {
      return BY_READER.keySet().stream().filter(provider::contains).findFirst().orElse(provider);
    }
    String serde = Scala.optional(table.storage().serde()).orElse("").toLowerCase(Locale.ROOT);
    return serde.contains("parquet") && converts("Parquet")
        ? "parquet"
        : serde.contains("orc") && converts("Orc") ? "orc" : "serde";
  }

  private boolean converts(String format) {
    return Boolean.parseBoolean(
        conf.getConfString(SQL + "hive.convertMetastore" + format, "true").trim());
  }

  /**
   * Returns the settings that affect this table's reader and differ from their defaults. The time
   * zone is included if it affects how the table's timestamps are read.
   */
  Map<String, String> of(CatalogTable table) {
    String reader = readerOf(table);
    Map<String, String> changed = new HashMap<>();
    for (String name : BY_READER.get(reader)) {
      String value = conf.getConfString(SQL + name, null);
      if (value != null && !value.equalsIgnoreCase(defaultOf(SQL + name))) {
        changed.put(SQL + name, value.toLowerCase(Locale.ROOT));
      }
    }
    for (String key : HADOOP_BY_READER.get(reader)) {
      String value =
          Optional.ofNullable(conf.getConfString(key, null)).orElseGet(() -> hadoop.apply(key));
      if (value != null && !value.equals("false")) {
        changed.put(key, value);
      }
    }
    boolean hasTimes =
        Arrays.stream(table.dataSchema().fields())
            .anyMatch(field -> field.dataType().equals(DataTypes.TimestampType));
    if (hasTimes && reader.matches("csv|json|serde")) {
      changed.put(
          "time zone",
          reader.equals("serde") ? ZoneId.systemDefault().getId() : conf.sessionLocalTimeZone());
    }
    return changed;
  }

  private static String defaultOf(String key) {
    try {
      return DEFAULTS.getConfString(key);
    } catch (NoSuchElementException noDefault) {
      return "";
    }
  }
}
