package io.freshstats.spark.shim;

import com.google.common.collect.ImmutableListMultimap;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Storage;
import io.freshstats.stats.StoredTable;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.TreeMap;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * Computes the ids under which the store's format 1 holds a table's entries, for their migration.
 * Such an id is a digest of a partition's files and of the table's <em>layout</em>: its name,
 * creation time, format, columns and options, and the session's settings.
 */
public final class Format1Ids {
  private static final String SQL = "spark.sql.";
  private static final String FIELD_IDS = SQL + "parquet.fieldId.read.enabled";

  /** For each reader, the settings that were part of a layout unless they had their default. */
  private static final ImmutableListMultimap<String, String> SETTINGS =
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

  private final SparkTable table;
  private final List<Long> layouts = new ArrayList<>();

  public Format1Ids(SparkTable table) {
    this.table = table;
    Map<String, String> reading = optionsAndSettings();
    layouts.add(layout(reading));
    // Delta sets this at a session's first query, so one store has entries with it and without it.
    if (table.reader().name.equals("parquet") && !table.reader().hasFieldIds()) {
      if (reading.remove(FIELD_IDS) == null) {
        reading.put(FIELD_IDS, "true");
      }
      layouts.add(layout(reading));
    }
  }

  /** Returns each id under which the entry of a partition's present files may be stored. */
  public List<Long> of(ListedPartition listed) {
    ScanPartition partition = listed.partition();
    Storage storage = partition.target().storage();
    String serde = "";
    if (table.reader().isSerde()) {
      serde = storage.format() + " " + storage.serde();
      if (partition.inCatalog().isPresent()) {
        serde += " " + new TreeMap<>(partition.serdeProperties());
      }
    }
    String path = partition.path().toUri().getPath();
    List<Long> ids = new ArrayList<>();
    for (long layout : layouts) {
      ids.add(Digest.of(path, listed.files().filesDigest(), layout, Digest.of(serde)));
    }
    return ids;
  }

  private long layout(Map<String, String> reading) {
    StoredTable stored = table.stored();
    StringBuilder text =
        new StringBuilder(stored.name() + " " + stored.target().storage().format());
    for (StructField field : table.catalogTable().dataSchema().fields()) {
      String type = field.dataType().catalogString().replaceAll("(var)?char\\(\\d+\\)", "string");
      text.append('\n').append((field.name() + " " + type).toLowerCase(Locale.ROOT));
    }
    return Digest.of(text + "\n" + new TreeMap<>(reading), table.catalogTable().createTime());
  }

  private Map<String, String> optionsAndSettings() {
    CatalogTable catalogTable = table.catalogTable();
    ReadSettings settings = table.settings;
    String reader = table.reader().name;
    Map<String, String> reading = new HashMap<>(table.stored().parameters());
    reading.keySet().removeIf(key -> !TableReader.SERDE_PROPERTY.matcher(key).matches());
    reading.putAll(table.reader().storageOptions());
    reading.keySet().removeIf("path"::equalsIgnoreCase);
    for (String name : SETTINGS.get(reader)) {
      settings
          .get(SQL + name)
          .filter(value -> !value.equalsIgnoreCase(defaultOf(SQL + name)))
          .ifPresent(value -> reading.put(SQL + name, value.toLowerCase(Locale.ROOT)));
    }
    for (String key : TableReader.HADOOP_SETTINGS.get(reader)) {
      settings.getOfHadoop(key).ifPresent(value -> reading.put(key, value));
    }
    boolean hasTimestamps =
        Arrays.stream(catalogTable.dataSchema().fields())
            .anyMatch(field -> field.dataType().equals(DataTypes.TimestampType));
    if (hasTimestamps && reader.matches("csv|json|serde")) {
      boolean isSerde = table.reader().isSerde();
      reading.put("time zone", isSerde ? ZoneId.systemDefault().getId() : settings.zoneName());
    }
    if (settings.isCaseSensitive()) {
      reading.put("names", Arrays.toString(catalogTable.dataSchema().fieldNames()));
    }
    return reading;
  }

  private static String defaultOf(String key) {
    try {
      return new SQLConf().getConfString(key);
    } catch (NoSuchElementException noDefault) {
      return "";
    }
  }
}
