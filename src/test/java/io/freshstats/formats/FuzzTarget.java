package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Every parser of this package, as a table and a file name that lead to it. */
enum FuzzTarget {
  PARQUET("", () -> Tables.spark("parquet")),
  ORC("", () -> Tables.spark("orc")),
  AVRO("", () -> Tables.spark("avro")),
  SEQUENCE_FILE("", () -> Tables.hive(Tables.SEQUENCE_FILE, Tables.LAZY_SERDE)),
  RC_FILE("", () -> Tables.hive(Tables.RC_FILE, Tables.LAZY_SERDE)),
  GZIP(".gz", Tables::hiveText),
  DEFLATE(".deflate", Tables::hiveText),
  BZIP2(".bz2", Tables::hiveText),
  SNAPPY(".snappy", Tables::hiveText),
  LZ4(".lz4", Tables::hiveText),
  ZSTD(".zst", Tables::hiveText),
  HIVE_TEXT("", () -> Tables.hiveText("skip.header.line.count=1")),
  HIVE_JSON("", () -> Tables.hive(Tables.TEXT, Tables.JSON_SERDE)),
  DELIMITED("", () -> Tables.spark("text", "lineSep=\"a\"")),
  CSV("", () -> Tables.spark("csv", "header=true", "comment=#")),
  CSV_DECODED("", () -> Tables.spark("csv", "encoding=UTF-16")),
  CSV_MULTI_LINE("", () -> Tables.spark("csv", "multiLine=true", "comment=#")),
  JSON("", () -> Tables.spark("json", "mode=DROPMALFORMED", "allowComments=true")),
  JSON_DECODED("", () -> Tables.spark("json", "encoding=UTF-8")),
  JSON_MULTI_LINE("", () -> Tables.spark("json", "multiLine=true"));

  private interface Table {
    Format format() throws UncountableException;
  }

  private final String suffix;

  @SuppressWarnings("ImmutableEnumChecker") // Formats are immutable.
  private final Format format;

  FuzzTarget(String suffix, Table table) {
    this.suffix = suffix;
    try {
      this.format = table.format();
    } catch (UncountableException e) {
      throw new UncheckedIOException(e);
    }
  }

  Format format() {
    return format;
  }

  String fileName() {
    return "part" + suffix;
  }

  /** Any bytes give a count or a refusal, and the same one however they arrive or are read. */
  OptionalLong check(byte[] file) throws IOException {
    OptionalLong rows = Refusals.countOrUnknown(format, new MemorySource(fileName(), file));
    OptionalLong trickled = Refusals.countOrUnknown(format, new MemorySource(fileName(), file, 5));
    if (rows.orElse(0) < 0 || !rows.equals(trickled)) {
      throw new AssertionError(this + " counted " + rows + " and then " + trickled);
    }
    Refusals.assertSummarizedAlike(format, new MemorySource(fileName(), file));
    return rows;
  }

  /** Sound files to start from. */
  List<byte[]> seeds() throws IOException {
    List<byte[]> seeds = new ArrayList<>();
    switch (this) {
      case PARQUET -> seeds.add(Writers.parquet(3, 2, CompressionCodecName.UNCOMPRESSED));
      case ORC -> {
        for (String codec : List.of("NONE", "ZLIB", "SNAPPY", "LZO", "LZ4", "ZSTD")) {
          seeds.add(Writers.orc(1, 6, CompressionKind.valueOf(codec), OrcFile.Version.V_0_12));
        }
      }
      case AVRO -> seeds.add(Writers.avro(30, 20, "deflate"));
      case SEQUENCE_FILE -> {
        for (CompressionType type : CompressionType.values()) {
          seeds.add(Writers.sequenceFile(51, 1, type));
        }
      }
      case RC_FILE -> {
        for (String codec : List.of("", ".gz", ".snappy")) {
          seeds.add(Writers.rcFile(9, codec, /* originalHeader= */ codec.isEmpty()));
        }
      }
      case HIVE_JSON -> seeds.add("{\"a\":[1.5,null,{}]}\r\n {\"é\":\"\\n\"}".getBytes(UTF_8));
      default -> {
        String text = "[{\"a\":1},{'b':[NaN]}]\n#c\r\n\"a\"a\",\"é\n\\\"\"\r \n{\"a\":/**/true}\n";
        byte[] bytes = ("\uFEFF" + text.repeat(3)).getBytes(UTF_8);
        seeds.add(suffix.isEmpty() ? bytes : Writers.compress(suffix, bytes));
      }
    }
    return seeds;
  }
}
