package io.freshstats.spark.shim;

import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableListMultimap;
import io.freshstats.columns.ReadConditions;
import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.Storage;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * How a session reads one table: the {@link ReadConditions} of its rows and of each column.
 *
 * <p>A condition that is missing here lets a sketch describe other values than Spark reads. A
 * needless one only costs a scan. So an option that we do not know counts as a condition of all
 * rows, and so does every table property under a SerDe that we do not know. The names and values of
 * the conditions are part of the store's format.
 */
public final class TableReader {
  /** The condition of a column that its reader finds by counting. */
  static final String POSITION = "position";

  private static final String SQL = "spark.sql.";
  private static final String ORC_BY_POSITION = "orc.force.positional.evolution";
  private static final String FIELD_ID = "parquet.field.id";

  /** The table properties that Hive's SerDes and input formats read. */
  static final Pattern SERDE_PROPERTY =
      Pattern.compile(
          "skip\\.(header|footer).*|(serialization|avro|textinputformat|input)\\..*|.*\\.delim"
              + "|(separator|quote|escape)Char|timestamp\\.formats"
              + "|(mapping|json|hive\\.(serialization|lazysimple))\\..*|ignore\\.malformed\\.json|case\\.insensitive"
              + "|parquet\\.column\\.index\\.access|orc\\.force\\.positional\\.evolution");

  /** The options that change nothing that is read. Most of them are for writers. */
  private static final Pattern IRRELEVANT_OPTION =
      Pattern.compile(
          "(?i)path|compression|codec|mergeSchema|maxRecordsPerFile|partitionOverwriteMode"
              + "|(parquet|orc)\\.(compress|bloom|block|page|stripe|row\\.index|enable\\.dictionary).*");

  /** The options that change only dates and timestamps. */
  private static final Pattern TIME_OPTION =
      Pattern.compile(
          "(?i)(date|timestamp|timestampNTZ)Format|timeZone|(datetime|int96)RebaseMode"
              + "|enableDateTimeParsingFallback|timestamp\\.formats");

  /**
   * For each reader, the settings that change only dates and timestamps, each with the value that
   * does so. The other values of a rebase mode or a parser policy either agree or fail the read.
   */
  private static final ImmutableListMultimap<String, String> TIME_SETTINGS =
      ImmutableListMultimap.<String, String>builder()
          .putAll(
              "parquet",
              "parquet.datetimeRebaseModeInRead=legacy",
              "parquet.int96RebaseModeInRead=legacy",
              "legacy.parquet.datetimeRebaseModeInRead=legacy",
              "legacy.parquet.int96RebaseModeInRead=legacy",
              "parquet.int96TimestampConversion=true")
          .putAll(
              "avro",
              "avro.datetimeRebaseModeInRead=legacy",
              "legacy.avro.datetimeRebaseModeInRead=legacy")
          .putAll(
              "csv",
              "legacy.timeParserPolicy=legacy",
              "legacy.csv.enableDateTimeParsingFallback=true",
              "legacy.csv.enableDateTimeParsingFallback=false")
          .putAll(
              "json",
              "legacy.timeParserPolicy=legacy",
              "legacy.json.enableDateTimeParsingFallback=true",
              "legacy.json.enableDateTimeParsingFallback=false")
          .build();

  /** For each reader, the settings that can change any column, in the same form. */
  private static final ImmutableListMultimap<String, String> COLUMN_SETTINGS =
      ImmutableListMultimap.<String, String>builder()
          .put("parquet", "caseSensitive=true")
          .putAll("orc", "caseSensitive=true", "orc.impl=hive")
          .put("avro", "caseSensitive=true")
          .putAll(
              "json",
              "json.enablePartialResults=false",
              "legacy.json.allowEmptyString.enabled=true")
          .build();

  /** For each reader, the settings of Hadoop that change its rows. */
  static final ImmutableListMultimap<String, String> HADOOP_SETTINGS =
      ImmutableListMultimap.<String, String>builder()
          .putAll(
              ReadSettings.SERDE,
              "mapreduce.input.fileinputformat.input.dir.recursive",
              "mapred.input.dir.recursive",
              "textinputformat.record.delimiter",
              "parquet.column.index.access",
              ORC_BY_POSITION)
          .put("orc", ORC_BY_POSITION)
          .put("avro", "avro.mapred.ignore.inputs.without.extension")
          .build();

  /** The SerDes whose values of one column do not depend on which other columns a table has. */
  private static final Pattern SERDE_OF_SEPARATE_COLUMNS =
      Pattern.compile(
          ".*\\.(LazySimple|OpenCSV|(LazyBinary)?Columnar|ParquetHive|Orc|Avro|Json)Ser[dD]e");

  /** The table properties that engines change by themselves, and that no SerDe reads. */
  private static final Pattern BOOKKEEPING_PROPERTY =
      Pattern.compile(
          "transient_lastDdlTime|last_modified_.*|numFilesErasureCoded|(presto|trino)_.*");

  private static final String LAST_COLUMN_TAKES_REST = "serialization.last.column.takes.rest";

  final String name;
  private final ReadSettings settings;
  private final CatalogTable table;
  private final StructField[] fields;

  /** The options and properties that can change what is read. */
  private final Map<String, String> options;

  private final Supplier<String> wholeDefinition = Suppliers.memoize(this::describeDefinition);

  TableReader(ReadSettings settings, CatalogTable table) {
    this.name = settings.readerOf(table);
    this.settings = settings;
    this.table = table;
    this.fields = table.dataSchema().fields();
    // Hive's names depend on their case, and Spark's do not.
    this.options = isSerde() ? new TreeMap<>() : new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(Scala.javaMap(table.storage().properties()));
    Scala.javaMap(table.properties())
        .forEach(
            (key, value) -> {
              if (isSerde() ? SERDE_PROPERTY.matcher(key).matches() : key.equals(ORC_BY_POSITION)) {
                options.merge(key, value, (ofStorage, ofTable) -> ofStorage + " " + ofTable);
              }
            });
    options.keySet().removeIf(key -> IRRELEVANT_OPTION.matcher(key).matches());
    if (!isSerde()) {
      options.remove("serialization.format");
    }
  }

  boolean isSerde() {
    return name.equals(ReadSettings.SERDE);
  }

  /** The options to hand to a reader that is called outside of a query. */
  Map<String, String> storageOptions() {
    return Scala.javaMap(table.storage().properties());
  }

  /**
   * Whether the rows or values that are read depend on which columns are read. That is so for a
   * reader that drops or reports malformed rows, and is assumed of one that we do not know.
   */
  public boolean readsColumnsTogether() {
    if (name.equals("csv") || name.equals("json")) {
      String corruptRecords =
          options.getOrDefault("columnNameOfCorruptRecord", settings.corruptRecordColumn());
      return options.getOrDefault("mode", "").equalsIgnoreCase("DROPMALFORMED")
          || Arrays.stream(fields).anyMatch(field -> field.name().equals(corruptRecords));
    }
    return !isSerde() && !Arrays.asList("parquet", "orc", "avro", "text").contains(name);
  }

  /**
   * Whether a column's values are certain to be the same whichever other columns are read. That is
   * not so for JSON, where a malformed field can end the reading of its line.
   */
  public boolean readsEachColumnAlone() {
    return !readsColumnsTogether() && !isSerde() && !name.equals("json");
  }

  /** Whether the table itself has all of these options, leaving aside those that change nothing. */
  public boolean hasOptions(Map<String, String> ofScan) {
    Map<String, String> own = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    own.putAll(Scala.javaMap(table.properties()));
    own.putAll(storageOptions());
    return ofScan.entrySet().stream()
        .allMatch(
            option ->
                option.getValue().equals(own.get(option.getKey()))
                    || IRRELEVANT_OPTION.matcher(option.getKey()).matches());
  }

  /** Whether an option lets Spark leave out files by their time, which our listings do not. */
  public boolean selectsFilesByTime() {
    return options.containsKey("modifiedBefore") || options.containsKey("modifiedAfter");
  }

  /** Returns the conditions that decide which rows are read, and so concern every column. */
  ReadConditions rowConditions() {
    Map<String, String> facts = new HashMap<>();
    facts.put("format", name);
    putOptions(facts, /* ofTimes= */ false);
    for (String key : HADOOP_SETTINGS.get(name)) {
      settings.getOfHadoop(key).ifPresent(value -> facts.put("value of " + key, value));
    }
    if (readsColumnsTogether()) {
      putSettings(facts, singletonList("csv.parser.columnPruning.enabled=false"));
      facts.put("column for corrupt records", settings.corruptRecordColumn());
      long[] columns =
          IntStream.range(0, fields.length).mapToLong(i -> columnConditions(i).id()).toArray();
      facts.put("set of columns", Long.toString(Digest.of(describeColumns(), columns)));
    }
    return ReadConditions.of(facts);
  }

  /**
   * Describes what a partition's own storage adds to the conditions of its rows. That is nothing
   * unless a SerDe is used, because Spark then reads every partition in the table's format.
   */
  String describePartition(Storage storage, Map<String, String> serdeProperties) {
    if (!isSerde()) {
      return "";
    }
    Map<String, String> properties = new TreeMap<>(serdeProperties);
    properties.keySet().removeIf(key -> IRRELEVANT_OPTION.matcher(key).matches());
    boolean hasSeparateColumns =
        SERDE_OF_SEPARATE_COLUMNS.matcher(storage.serde()).matches()
            && !properties.containsKey(LAST_COLUMN_TAKES_REST)
            && !options.containsKey(LAST_COLUMN_TAKES_REST);
    return String.join(
        " ",
        storage.format(),
        storage.serde(),
        properties.toString(),
        hasSeparateColumns ? "" : wholeDefinition.get());
  }

  /** Describes all that a SerDe which we do not know could depend on. */
  private String describeDefinition() {
    Map<String, String> properties = new TreeMap<>(Scala.javaMap(table.properties()));
    properties
        .keySet()
        .removeIf(key -> StatsParameters.isKey(key) || BOOKKEEPING_PROPERTY.matcher(key).matches());
    return describeColumns() + " " + properties;
  }

  private String describeColumns() {
    return Arrays.stream(fields)
        .map(field -> field.name() + " " + field.dataType().catalogString())
        .collect(joining(", "));
  }

  /** Returns the conditions that decide the values of the data column at this position. */
  ReadConditions columnConditions(int position) {
    StructField field = fields[position];
    Map<String, String> facts = new HashMap<>();
    facts.put("type", typeOf(field));
    putPlaceInFile(facts, position);
    putSettings(facts, COLUMN_SETTINGS.get(name));
    boolean hasDefault = field.metadata().contains("EXISTS_DEFAULT");
    if (hasDefault) {
      facts.put("default value", field.metadata().getString("EXISTS_DEFAULT"));
    }
    boolean isTimestamp = field.dataType().equals(DataTypes.TimestampType);
    if (isTimestamp || field.dataType().equals(DataTypes.DateType)) {
      int before = facts.size();
      putOptions(facts, /* ofTimes= */ true);
      putSettings(facts, TIME_SETTINGS.get(name));
      if (isTimestamp) {
        putTimeZones(facts, hasDefault || facts.size() > before);
      }
    }
    return ReadConditions.of(facts);
  }

  /** Hive's SerDes and ORC cut a char or varchar to its length, and the other readers do not. */
  private String typeOf(StructField field) {
    String declared = "__CHAR_VARCHAR_TYPE_STRING";
    return (isSerde() || name.equals("orc")) && field.metadata().contains(declared)
        ? field.metadata().getString(declared)
        : field.dataType().catalogString();
  }

  /**
   * Adds what the reader finds a column by. ORC and the SerDes get both the name and the position,
   * because each file or partition decides which of the two is used.
   */
  private void putPlaceInFile(Map<String, String> facts, int position) {
    StructField field = fields[position];
    if (isFoundByFieldId(field)) {
      facts.put("field id", Long.toString(field.metadata().getLong(FIELD_ID)));
      return;
    }
    if (!name.equals("csv")) {
      boolean keepsCase = name.equals("json") || (settings.isCaseSensitive() && !isSerde());
      facts.put("name", keepsCase ? field.name() : field.name().toLowerCase(Locale.ROOT));
    }
    boolean isByNameAlone =
        name.equals("parquet")
            || name.equals("json")
            || (name.equals("avro") && !options.containsKey("positionalFieldMatching"));
    if (!isByNameAlone) {
      facts.put(POSITION, Integer.toString(position));
    }
  }

  /**
   * Delta switches this setting on in every session, but it matters only to a column with an id.
   */
  private boolean isFoundByFieldId(StructField field) {
    return name.equals("parquet")
        && field.metadata().contains(FIELD_ID)
        && settings.has(SQL + "parquet.fieldId.read.enabled", "true");
  }

  /** Whether any column has a Parquet field id, whatever the session makes of it. */
  boolean hasFieldIds() {
    return Arrays.stream(fields).anyMatch(field -> field.metadata().contains(FIELD_ID));
  }

  /**
   * Whether a file's footer can show that the file lacks this data column: the reader must look for
   * the column by its name.
   */
  public boolean canProveAbsent(Column column) {
    return name.equals("parquet")
        ? !isFoundByFieldId(fields[column.position()])
        : name.equals("orc")
            && !options.containsKey(ORC_BY_POSITION)
            && !settings.getOfHadoop(ORC_BY_POSITION).isPresent()
            && !settings.has(SQL + "orc.impl", "hive");
  }

  /**
   * Adds the zones in which a timestamp is read. Hive's SerDes and ORC use the JVM's zone. Parquet
   * and Avro store instants, and use the session's zone only for a conversion or a default value.
   */
  private void putTimeZones(Map<String, String> facts, boolean isConverted) {
    if (isSerde() || name.equals("orc")) {
      facts.put("time zone of the JVM", ZoneId.systemDefault().normalized().getId());
    }
    boolean isText = !isSerde() && !Arrays.asList("parquet", "orc", "avro").contains(name);
    if (isText || (isConverted && !isSerde())) {
      facts.put("time zone", settings.zone().getId());
    }
  }

  private void putOptions(Map<String, String> facts, boolean ofTimes) {
    options.forEach(
        (key, value) -> {
          if (TIME_OPTION.matcher(key).matches() == ofTimes) {
            facts.put(
                "value of the option " + (isSerde() ? key : key.toLowerCase(Locale.ROOT)), value);
          }
        });
  }

  private void putSettings(Map<String, String> facts, List<String> keysAndValues) {
    for (String keyAndValue : keysAndValues) {
      String[] parts = keyAndValue.split("=", 2);
      if (settings.has(SQL + parts[0], parts[1])) {
        facts.put("value of " + SQL + parts[0], parts[1]);
      }
    }
  }
}
