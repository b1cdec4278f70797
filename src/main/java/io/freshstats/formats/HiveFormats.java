package io.freshstats.formats;

import com.google.common.collect.ImmutableSet;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.orc.OrcFormat;
import io.freshstats.formats.parquet.ParquetFormat;
import io.freshstats.formats.text.HiveJsonFormat;
import io.freshstats.formats.text.HiveTextFormat;
import io.freshstats.stats.Storage;
import java.util.Arrays;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;

/**
 * Chooses the format for a Hive input format and SerDe. Class names must match exactly, because a
 * subclass may read files differently.
 */
final class HiveFormats {
  private static final String TEXT_INPUT_FORMAT = "org.apache.hadoop.mapred.TextInputFormat";

  /** SerDes that turn every record into exactly one row, even if that is a row of nulls. */
  private static final Set<String> ROW_PER_RECORD_SERDES =
      ImmutableSet.of(
          "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
          "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe",
          "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe",
          "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
          "org.apache.hadoop.hive.serde2.MetadataTypedColumnsetSerDe",
          "org.apache.hadoop.hive.serde2.MultiDelimitSerDe",
          "org.apache.hadoop.hive.serde2.OpenCSVSerde",
          "org.apache.hadoop.hive.serde2.RegexSerDe",
          "org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe",
          "org.apache.hadoop.hive.contrib.serde2.RegexSerDe");

  private static final Set<String> JSON_SERDES =
      ImmutableSet.of(
          "org.apache.hadoop.hive.serde2.JsonSerDe",
          "org.apache.hive.hcatalog.data.JsonSerDe",
          "org.openx.data.jsonserde.JsonSerDe");

  private HiveFormats() {}

  static boolean isText(Storage storage) {
    return storage.format().equals(TEXT_INPUT_FORMAT);
  }

  static Format of(Storage storage, Configuration conf) throws UncountableException {
    switch (storage.format()) {
      case TEXT_INPUT_FORMAT:
        if (JSON_SERDES.contains(storage.serde())) {
          return requireNoHeaderOrFooter(storage, new HiveJsonFormat(storage, conf));
        }
        checkSerde(storage);
        return new HiveTextFormat(storage, conf);
      case "org.apache.hadoop.mapred.SequenceFileInputFormat":
        checkSerde(storage);
        return requireNoHeaderOrFooter(storage, new SequenceFileFormat());
      case "org.apache.hadoop.hive.ql.io.RCFileInputFormat":
        checkSerde(storage);
        return requireNoHeaderOrFooter(storage, new RcFileFormat());
      case "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat":
        return requireNoHeaderOrFooter(storage, new AvroFormat(/* needsExtension= */ false));
      case "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat":
      case "parquet.hive.DeprecatedParquetInputFormat":
      case "parquet.hive.MapredParquetInputFormat":
        return requireNoHeaderOrFooter(storage, new ParquetFormat());
      case "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat":
        return requireNoHeaderOrFooter(storage, new OrcFormat());
      default:
        throw new UncountableException("input format " + storage.format() + " is not supported");
    }
  }

  private static void checkSerde(Storage storage) throws UncountableException {
    if (!ROW_PER_RECORD_SERDES.contains(storage.serde())) {
      throw new UncountableException("SerDe " + storage.serde() + " is not supported");
    }
  }

  /**
   * Returns the format, unless the table sets header or footer lines. Older Hive skips that many
   * rows in any format and newer Hive does not, so such a table has no single count.
   */
  private static Format requireNoHeaderOrFooter(Storage storage, Format format)
      throws UncountableException {
    for (String property :
        Arrays.asList(HiveTextFormat.HEADER_LINES, HiveTextFormat.FOOTER_LINES)) {
      if (HiveTextFormat.skippedLines(storage, property) > 0) {
        throw new UncountableException(property + " is supported for delimited text only");
      }
    }
    return format;
  }
}
