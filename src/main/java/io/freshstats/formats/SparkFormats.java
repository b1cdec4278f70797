package io.freshstats.formats;

import com.google.common.collect.ImmutableSet;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.orc.OrcFormat;
import io.freshstats.formats.parquet.ParquetFormat;
import io.freshstats.formats.text.SparkCsvFormat;
import io.freshstats.formats.text.SparkJsonFormat;
import io.freshstats.formats.text.SparkOptions;
import io.freshstats.formats.text.SparkTextFormat;
import io.freshstats.stats.Storage;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Chooses the format for a Spark file source, under any name that a table may give its provider.
 */
final class SparkFormats {
  private static final String SQL = "org.apache.spark.sql.";
  private static final Set<String> TEXT_SOURCES = ImmutableSet.of("csv", "json", "text", "xml");

  /** From each class or package name, in lower case, to the short name. */
  private static final Map<String, String> SHORT_NAMES = new HashMap<>();

  static {
    for (String name : Arrays.asList("parquet", "orc", "csv", "json", "text", "xml")) {
      addPackage(name, SQL + "execution.datasources." + name);
      SHORT_NAMES.put(SQL + "execution.datasources.v2." + name + "." + name + "datasourcev2", name);
    }
    addPackage("parquet", SQL + "parquet");
    addPackage("json", SQL + "json");
    addPackage("orc", SQL + "hive.orc");
    addPackage("avro", SQL + "avro");
    addPackage("avro", "com.databricks.spark.avro");
    addPackage("csv", "com.databricks.spark.csv");
    addPackage("xml", "com.databricks.spark.xml");
    SHORT_NAMES.put(SQL + "v2.avro.avrodatasourcev2", "avro");
  }

  private SparkFormats() {}

  private static void addPackage(String shortName, String packageName) {
    SHORT_NAMES.put(packageName, shortName);
    SHORT_NAMES.put(packageName + ".defaultsource", shortName);
    SHORT_NAMES.put(packageName + "." + shortName + "fileformat", shortName);
  }

  private static String shortName(Storage storage) {
    String provider = storage.format().toLowerCase(Locale.ROOT);
    return SHORT_NAMES.getOrDefault(provider, provider);
  }

  static boolean isText(Storage storage) {
    return TEXT_SOURCES.contains(shortName(storage));
  }

  static Format of(Storage storage) throws UncountableException {
    for (String option : Arrays.asList("modifiedBefore", "modifiedAfter")) {
      if (storage.option(option).isPresent()) {
        throw new UncountableException("option " + option + " is not supported");
      }
    }
    SparkOptions options = new SparkOptions(storage);
    switch (shortName(storage)) {
      case "parquet":
        return new ParquetFormat();
      case "orc":
        return new OrcFormat();
      case "avro":
        boolean inHadoop = options.flag("avro.mapred.ignore.inputs.without.extension", false);
        return new AvroFormat(/* needsExtension= */ !options.flag("ignoreExtension", !inHadoop));
      case "csv":
        return SparkCsvFormat.of(options);
      case "json":
        return new SparkJsonFormat(options);
      case "text":
        return new SparkTextFormat(options);
      default:
        throw new UncountableException("provider " + storage.format() + " is not supported");
    }
  }
}
