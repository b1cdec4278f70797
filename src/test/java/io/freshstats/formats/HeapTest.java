package io.freshstats.formats;

import static io.freshstats.formats.CostlyFiles.MEBIBYTE;
import static io.freshstats.formats.CostlyFiles.hadoopBlock;
import static io.freshstats.formats.CostlyFiles.orcChunkOfFields;
import static io.freshstats.formats.CostlyFiles.repeat;
import static io.freshstats.formats.CostlyFiles.zstdWithLargeWindow;
import static io.freshstats.formats.Writers.compress;
import static io.freshstats.formats.Writers.concatenate;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.freshstats.formats.io.Source;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.orc.OrcProto;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.xerial.snappy.Snappy;

/** Many threads read files that need large buffers, in a JVM too small for a buffer each. */
@Tag("slow")
class HeapTest {
  private static final int READERS = 32;

  enum Case {
    AVRO_ZSTD(FuzzTarget.AVRO),
    AVRO_BZIP2(FuzzTarget.AVRO),
    TEXT_ZSTD(FuzzTarget.ZSTD),
    TEXT_ZSTD_WITH_GROWING_WINDOW(FuzzTarget.ZSTD),
    TEXT_SNAPPY(FuzzTarget.SNAPPY),
    ORC_BLOCK(FuzzTarget.ORC),
    CSV_RECORD(FuzzTarget.CSV_MULTI_LINE),
    CSV_LINE(FuzzTarget.CSV_DECODED),
    JSON_NAMES(FuzzTarget.HIVE_JSON);

    private final FuzzTarget target;

    Case(FuzzTarget target) {
      this.target = target;
    }

    byte[] file() throws IOException {
      return switch (this) {
        case AVRO_ZSTD -> CostlyFiles.avro("zstandard", zstdWithLargeWindow(lines(9)));
        case AVRO_BZIP2 ->
            CostlyFiles.avro("bzip2", repeat(compress(".bz2", repeat("abcdefg\n", 110_000)), 2));
        case TEXT_ZSTD -> repeat(zstdWithLargeWindow(lines(9)), 2);
        case TEXT_ZSTD_WITH_GROWING_WINDOW ->
            concatenate(compress(".zst", lines(3)), repeat(zstdWithLargeWindow(lines(9)), 2));
        case TEXT_SNAPPY -> repeat(hadoopBlock(8 * MEBIBYTE, Snappy.compress(lines(8))), 2);
        case ORC_BLOCK ->
            CostlyFiles.orc(
                OrcProto.CompressionKind.ZLIB, 8 * MEBIBYTE, repeat(orcChunkOfFields(2), 12_000));
        case CSV_RECORD -> repeat("x".repeat(1_900_000) + "\n", 2);
        case CSV_LINE -> ("x".repeat(1_000_000) + "\n").repeat(3).getBytes(UTF_16BE);
        case JSON_NAMES ->
            IntStream.range(0, 45_000)
                .mapToObj(name -> "\"%040d\":1".formatted(name))
                .collect(joining(",", "{", "}"))
                .getBytes(UTF_8);
      };
    }

    private static byte[] lines(int mebibytes) {
      return repeat("abcdefg\n", mebibytes * MEBIBYTE / 8);
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyReaderFinishesInASmallHeap(Case files, @TempDir Path directory) throws Exception {
    Path file = Files.write(directory.resolve(files.target.fileName()), files.file());
    long rows = files.target.format().countRows(MemorySource.of(file));
    Path output = directory.resolve("output");
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx112m",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                Readers.class.getName(),
                files.target.name(),
                file.toString())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      assertThat(child.waitFor(5, MINUTES)).as("the readers ended").isTrue();
      assertThat(Files.readString(output)).contains("rows: " + READERS * rows + ".");
    } finally {
      child.destroyForcibly();
    }
  }

  /** The child JVM. Summarizes one file in all threads at once, and prints the sum of the rows. */
  static final class Readers {
    private Readers() {}

    public static void main(String[] args) throws Exception {
      FuzzTarget target = FuzzTarget.valueOf(args[0]);
      byte[] bytes = Files.readAllBytes(Path.of(args[1]));
      Callable<Long> reader =
          () -> target.format().summarize(new SlowSource(target.fileName(), bytes)).rows();
      ExecutorService threads = Executors.newFixedThreadPool(READERS);
      try {
        long rows = 0;
        for (Future<Long> result : threads.invokeAll(Collections.nCopies(READERS, reader))) {
          rows += result.get();
        }
        System.out.println("rows: " + rows + ".");
      } finally {
        threads.shutdownNow();
      }
    }
  }

  /** Pauses after each tenth of the file, so that the reads of all threads overlap. */
  private static final class SlowSource implements Source {
    private final MemorySource file;
    private final long bytesBetweenPauses;

    SlowSource(String name, byte[] bytes) {
      bytesBetweenPauses = bytes.length / 10;
      file = new MemorySource(name, bytes, bytes.length / 10);
    }

    @Override
    public String name() {
      return file.name();
    }

    @Override
    public long length() {
      return file.length();
    }

    @Override
    public void readFully(long position, byte[] buffer, int offset, int length) {
      file.readFully(position, buffer, offset, length);
    }

    @Override
    public InputStream streamFrom(long position) {
      return new FilterInputStream(file.streamFrom(position)) {
        private long nextPause;

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
          if (file.bytesRead() >= nextPause) {
            nextPause = file.bytesRead() + bytesBetweenPauses;
            Uninterruptibles.sleepUninterruptibly(5, MILLISECONDS);
          }
          return in.read(buffer, offset, length);
        }
      };
    }
  }
}
