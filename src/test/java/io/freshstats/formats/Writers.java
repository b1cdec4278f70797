package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.hadoop.hive.ql.io.RCFile;
import org.apache.hadoop.hive.serde2.columnar.BytesRefArrayWritable;
import org.apache.hadoop.hive.serde2.columnar.BytesRefWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** Files made by the formats' real writers, with small blocks so that a few rows make several. */
public final class Writers {
  interface Writing {
    void to(org.apache.hadoop.fs.Path file) throws IOException;
  }

  static final Configuration CONF = new Configuration();
  private static final CompressionCodecFactory CODECS = new CompressionCodecFactory(CONF);

  private Writers() {}

  static byte[] parquet(int rows, int columns, CompressionCodecName codec) throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            IntStream.range(0, columns)
                .mapToObj(column -> "optional int64 column" + column + ";")
                .collect(Collectors.joining(" ", "message row {", "}")));
    return write(
        file -> {
          try (ParquetWriter<Group> writer =
              ExampleParquetWriter.builder(file)
                  .withConf(CONF)
                  .withType(schema)
                  .withCompressionCodec(codec)
                  .withRowGroupSize(2048L)
                  .build()) {
            for (long row = 0; row < rows; row++) {
              Group group = new SimpleGroup(schema);
              for (int column = 0; column < columns; column++) {
                group.add(column, row);
              }
              writer.write(group);
            }
          }
        });
  }

  static byte[] orc(int rows, int columns, CompressionKind codec, OrcFile.Version version)
      throws IOException {
    TypeDescription schema = TypeDescription.createStruct();
    Random random = new Random(columns);
    for (int column = 0; column < columns; column++) {
      schema.addField("c" + Long.toHexString(random.nextLong()), TypeDescription.createLong());
    }
    Configuration conf = new Configuration(CONF);
    conf.setInt("orc.stripe.row.count", 200);
    conf.setInt("orc.rows.between.memory.checks", 1);
    OrcFile.WriterOptions options =
        OrcFile.writerOptions(conf)
            .setSchema(schema)
            .compress(codec)
            .version(version)
            .bufferSize(1024)
            .enforceBufferSize();
    return write(
        file -> {
          try (org.apache.orc.Writer writer = OrcFile.createWriter(file, options)) {
            VectorizedRowBatch batch = schema.createRowBatch(1);
            for (int row = 0; row < rows; row++) {
              for (int column = 0; column < columns; column++) {
                ((LongColumnVector) batch.cols[column]).vector[0] = random.nextLong();
              }
              batch.size = 1;
              writer.addRowBatch(batch);
            }
          }
        });
  }

  public static byte[] avro(int rows, int width, String codec) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (DataFileWriter<String> writer = new DataFileWriter<>(new GenericDatumWriter<String>())) {
      writer.setCodec(CodecFactory.fromString(codec)).setSyncInterval(256);
      writer.create(Schema.create(Schema.Type.STRING), file, new byte[16]);
      for (int row = 0; row < rows; row++) {
        writer.append("x".repeat(width) + row);
      }
    }
    return file.toByteArray();
  }

  static byte[] sequenceFile(int rows, int width, SequenceFile.CompressionType type)
      throws IOException {
    Configuration conf = new Configuration(CONF);
    conf.setInt("io.seqfile.compress.blocksize", 512);
    SequenceFile.Metadata metadata = new SequenceFile.Metadata();
    metadata.set(new Text("origin"), new Text("test"));
    return write(
        file -> {
          try (SequenceFile.Writer writer =
              SequenceFile.createWriter(
                  conf,
                  SequenceFile.Writer.file(file),
                  SequenceFile.Writer.keyClass(BytesWritable.class),
                  SequenceFile.Writer.valueClass(Text.class),
                  SequenceFile.Writer.metadata(metadata),
                  SequenceFile.Writer.compression(type, codec(".deflate")))) {
            for (int row = 1; row <= rows; row++) {
              writer.append(new BytesWritable(), new Text("x".repeat(width) + row));
              if (row % 50 == 0) {
                writer.sync();
              }
            }
          }
        });
  }

  /** The suffix names the codec, and is empty for none. */
  static byte[] rcFile(int rows, String suffix, boolean originalHeader) throws IOException {
    Configuration conf = new Configuration(CONF);
    conf.setInt(RCFile.COLUMN_NUMBER_CONF_STR, 2);
    conf.setInt("hive.io.rcfile.record.interval", 300);
    conf.setBoolean("hive.exec.rcfile.use.explicit.header", !originalHeader);
    return write(
        file -> {
          RCFile.Writer writer =
              new RCFile.Writer(FileSystem.getLocal(conf), conf, file, null, codec(suffix));
          for (int row = 0; row < rows; row++) {
            BytesRefArrayWritable cells = new BytesRefArrayWritable(2);
            cells.set(0, new BytesRefWritable(String.valueOf(row).getBytes(UTF_8)));
            cells.set(1, new BytesRefWritable(new byte[row % 7]));
            writer.append(cells);
          }
          writer.close();
        });
  }

  /** Through Hadoop's codec, or for zstd the reference library, which that codec wraps. */
  public static byte[] compress(String suffix, byte[] content) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (OutputStream out =
        suffix.equals(".zst")
            ? new ZstdOutputStream(file).setChecksum(true)
            : codec(suffix).createOutputStream(file)) {
      out.write(content);
    }
    return file.toByteArray();
  }

  static byte[] concatenate(byte[]... parts) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    Stream.of(parts).forEach(all::writeBytes);
    return all.toByteArray();
  }

  private static CompressionCodec codec(String suffix) {
    return CODECS.getCodec(new org.apache.hadoop.fs.Path("part" + suffix));
  }

  static byte[] write(Writing writing) throws IOException {
    Path directory = Files.createTempDirectory("freshstats");
    Path file = directory.resolve("part");
    try {
      writing.to(new org.apache.hadoop.fs.Path(file.toUri()));
      return Files.readAllBytes(file);
    } finally {
      Files.deleteIfExists(file);
      Files.deleteIfExists(directory.resolve(".part.crc"));
      Files.delete(directory);
    }
  }
}
