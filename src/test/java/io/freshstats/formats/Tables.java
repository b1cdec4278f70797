package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;

/** Formats of tables, with properties written as {@code name=value}. */
public final class Tables {
  static final String TEXT = "org.apache.hadoop.mapred.TextInputFormat";
  static final String SEQUENCE_FILE = "org.apache.hadoop.mapred.SequenceFileInputFormat";
  static final String RC_FILE = "org.apache.hadoop.hive.ql.io.RCFileInputFormat";
  static final String LAZY_SERDE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
  static final String CSV_SERDE = "org.apache.hadoop.hive.serde2.OpenCSVSerde";
  static final String JSON_SERDE = "org.apache.hadoop.hive.serde2.JsonSerDe";

  private Tables() {}

  static Format hive(String inputFormat, String serde, String... properties)
      throws UncountableException {
    Storage storage = Storage.hive("/table", inputFormat, serde, parse(properties));
    return Formats.of(storage, new Configuration(false));
  }

  public static Format hiveText(String... properties) throws UncountableException {
    return hive(TEXT, LAZY_SERDE, properties);
  }

  public static Format spark(String provider, String... options) throws UncountableException {
    return Formats.of(Storage.spark("/table", provider, parse(options)), new Configuration(false));
  }

  public static long count(Format format, String text) throws IOException {
    return count(format, text.getBytes(UTF_8));
  }

  static long count(Format format, byte[] bytes) throws IOException {
    return format.countRows(new MemorySource("part-0", bytes));
  }

  static Map<String, String> parse(String... properties) {
    return Stream.of(properties)
        .map(property -> property.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
  }
}
