package io.freshstats.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.Formats;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.Source;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/**
 * Counts the same cached local files with our formats and with the reference readers. Both sides
 * open each file through the same Hadoop file system, without checksums, and must find the rows
 * that were written. The readers get their best case: 64 KB buffers, and options that are built
 * once.
 */
final class CountingBenchmark {
  private static final long WARM_UP_NANOS = 3_000_000_000L;
  private static final int ROUNDS = 11;

  private interface Counter {
    long count() throws IOException;
  }

  private final Configuration conf = new Configuration();
  private final FileSystem fileSystem;
  private final Path directory;

  private CountingBenchmark(java.nio.file.Path scratch) throws IOException {
    conf.setClass("fs.file.impl", RawLocalFileSystem.class, FileSystem.class);
    conf.setInt("io.file.buffer.size", 64 * 1024);
    directory = new Path(scratch.toUri());
    fileSystem = directory.getFileSystem(conf);
  }

  static void run(java.nio.file.Path scratch) throws Exception {
    // The writer warns at length about every small row group.
    Logger.getLogger("org.apache.parquet").setLevel(Level.ERROR);
    CountingBenchmark benchmark = new CountingBenchmark(scratch);
    Report.table("File", "FreshStats", "Reference reader", "Times as fast", "KB allocated by each");
    benchmark.text(5_000_000, 24, "\n");
    benchmark.text(1_200_000, 100, "\r\n");
    benchmark.text(120_000, 1000, "\n");
    benchmark.parquet(10, 1, 3000);
    benchmark.parquet(50, 8, 300);
    benchmark.parquet(500, 8, 30);
  }

  private void text(int rows, int meanLength, String ending) throws Exception {
    Path path = new Path(directory, "text");
    Random random = new Random(1);
    byte[] fields = "20240131,widget,".repeat(meanLength).getBytes(UTF_8);
    try (OutputStream out = fileSystem.create(path)) {
      for (int row = 0; row < rows; row++) {
        out.write(fields, 0, meanLength / 2 + random.nextInt(meanLength));
        out.write(ending.getBytes(UTF_8));
      }
    }
    FileStatus file = fileSystem.getFileStatus(path);
    String inputFormat = "org.apache.hadoop.mapred.TextInputFormat";
    String serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
    Format format = Formats.of(Storage.hive("", inputFormat, serde, Map.of()), conf);
    String label = "text of %d-byte lines".formatted(meanLength);
    compare(label, rows, 1, () -> count(format, file), () -> readLines(file));
  }

  private long readLines(FileStatus file) throws IOException {
    FileSplit split = new FileSplit(file.getPath(), 0, file.getLen(), new String[0]);
    long rows = 0;
    try (LineRecordReader reader = new LineRecordReader(conf, split)) {
      LongWritable offset = new LongWritable();
      for (Text line = new Text(); reader.next(offset, line); ) {
        rows++;
      }
    }
    return rows;
  }

  private void parquet(int columns, int rowGroups, int filesPerRound) throws Exception {
    Path path = new Path(directory, columns + ".parquet");
    MessageType schema =
        MessageTypeParser.parseMessageType(
            IntStream.range(0, columns)
                .mapToObj(column -> "optional int64 column" + column + ";")
                .collect(Collectors.joining(" ", "message row {", "}")));
    int rowsPerGroup = 1000;
    Random random = new Random(1);
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(path)
            .withConf(conf)
            .withType(schema)
            // Every check of the size ends a row group.
            .withRowGroupSize(1L)
            .withMinRowCountForPageSizeCheck(rowsPerGroup)
            .build()) {
      for (int row = 0; row < rowGroups * rowsPerGroup; row++) {
        Group group = new SimpleGroup(schema);
        IntStream.range(0, columns).forEach(column -> group.add(column, random.nextLong()));
        writer.write(group);
      }
    }
    FileStatus file = fileSystem.getFileStatus(path);
    Format format = Formats.of(Storage.spark("", "parquet", Map.of()), conf);
    ParquetReadOptions options = HadoopReadOptions.builder(conf).build();
    HadoopInputFile input = HadoopInputFile.fromStatus(file, conf);
    Counter reference =
        () -> {
          try (ParquetFileReader reader = ParquetFileReader.open(input, options)) {
            return reader.getRecordCount();
          }
        };
    String label =
        "Parquet of %d columns and %,d rows".formatted(columns, rowGroups * rowsPerGroup);
    long rows = (long) rowGroups * rowsPerGroup;
    compare(label, rows, filesPerRound, () -> count(format, file), reference);
  }

  private long count(Format format, FileStatus file) throws IOException {
    try (FSDataInputStream in = fileSystem.open(file.getPath())) {
      return format.countRows(new OpenFile(file, in));
    }
  }

  private static void compare(String label, long rows, int repeats, Counter ours, Counter theirs)
      throws Exception {
    for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOS; ) {
      time(ours, rows, repeats);
      time(theirs, rows, repeats);
    }
    List<Samples> times =
        Samples.inTurn(
            0, ROUNDS, () -> time(ours, rows, repeats), () -> time(theirs, rows, repeats));
    double ratio =
        Report.compare(label + ", beside its reader", times.get(0).median(), times.get(1).median());
    Report.row(
        label, times.get(0), times.get(1), 1 / ratio, allocated(ours) + ", " + allocated(theirs));
  }

  private static double time(Counter counter, long rows, int repeats) throws IOException {
    long start = System.nanoTime();
    for (int i = 0; i < repeats; i++) {
      long counted = counter.count();
      if (counted != rows) {
        throw new IllegalStateException("Counted " + counted + " of " + rows + " rows");
      }
    }
    return (System.nanoTime() - start) / 1e6 / repeats;
  }

  private static long allocated(Counter counter) throws IOException {
    var threads = ManagementFactory.getPlatformMXBean(com.sun.management.ThreadMXBean.class);
    long before = threads.getCurrentThreadAllocatedBytes();
    counter.count();
    return (threads.getCurrentThreadAllocatedBytes() - before) / 1024;
  }

  private record OpenFile(FileStatus file, FSDataInputStream in) implements Source {
    @Override
    public String name() {
      return file.getPath().getName();
    }

    @Override
    public long length() {
      return file.getLen();
    }

    @Override
    public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
      in.readFully(position, buffer, offset, length);
    }

    @Override
    public InputStream streamFrom(long position) throws IOException {
      in.seek(position);
      return in;
    }
  }
}
