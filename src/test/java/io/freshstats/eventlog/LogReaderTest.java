package io.freshstats.eventlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import com.ning.compress.lzf.LZFOutputStream;
import io.airlift.compress.zstd.ZstdOutputStream;
import io.freshstats.testing.Directories;
import io.freshstats.testing.MadeUpLog;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4BlockOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xerial.snappy.SnappyOutputStream;

/** Logs as they are found on disk: compressed, rolling, cut short, damaged, or no logs at all. */
class LogReaderTest {
  private static final int QUERIES = 300;

  @TempDir Path directory;
  private Omissions omissions;

  private static MadeUpLog withQueries(String application, int queries) {
    MadeUpLog log = new MadeUpLog(application, Map.of());
    for (int i = 0; i < queries; i++) {
      log.query("q" + i, 10, log.joinWithSmall("Inner", "db.small"));
    }
    return log;
  }

  private List<QueryRun> read(Object location) throws IOException {
    omissions = new Omissions();
    List<QueryRun> runs = new ArrayList<>();
    LogReader reader = new LogReader(omissions, bytes -> {});
    for (EventLog log : EventLog.find(location.toString(), new Configuration(false), omissions)) {
      reader.read(log, runs::add);
    }
    return runs;
  }

  private static List<String> descriptions(List<QueryRun> runs) {
    return runs.stream().map(QueryRun::description).toList();
  }

  private static List<String> firstQueries(int count) {
    return IntStream.range(0, count).mapToObj(i -> "q" + i).toList();
  }

  /** Compresses with the libraries that Spark uses, apart from zstd. */
  private static byte[] compress(String codec, String text) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out =
        switch (codec) {
          case "lz4" -> new LZ4BlockOutputStream(bytes, 32 << 10);
          case "snappy" -> new SnappyOutputStream(bytes);
          case "lzf" -> new LZFOutputStream(bytes);
          case "zstd" -> new ZstdOutputStream(bytes);
          case "gzip" -> new GZIPOutputStream(bytes);
          default -> bytes;
        }) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteArray();
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "lz4", "snappy", "lzf", "zstd", "gzip"})
  void aLogIsReadAsFarAsItGoesAndNoDamageEndsTheReading(String codec) throws IOException {
    byte[] whole = compress(codec, withQueries("app", QUERIES).text());
    Path file = Files.write(directory.resolve("renamed"), whole);
    assertThat(descriptions(read(file))).isEqualTo(firstQueries(QUERIES));
    assertThat(omissions.notes()).isEmpty();

    Random random = new Random(25);
    int most = 0;
    for (int round = 0; round < 10; round++) {
      Files.write(file, Arrays.copyOf(whole, random.nextInt(whole.length - 100)));
      List<String> found = descriptions(read(file));
      assertThat(found).isEqualTo(firstQueries(found.size()));
      assertThat(omissions.notes()).isNotEmpty().allMatch(note -> note.contains("renamed"));
      most = Math.max(most, found.size());

      byte[] damaged = whole.clone();
      random.ints(20, 0, whole.length).forEach(place -> damaged[place] = (byte) random.nextInt());
      Files.write(file, damaged);
      assertThat(read(file).size()).isLessThanOrEqualTo(QUERIES);
    }
    // This zstd is one frame, which must be whole. Spark ends a frame at each flush.
    assertThat(most).isGreaterThanOrEqualTo(codec.equals("zstd") ? 0 : QUERIES / 2);
  }

  @Test
  void theFilesOfARollingLogAreReadInTheOrderOfTheirNumbers() throws IOException {
    Path rolling = directory.resolve("eventlog_v2_app");
    List<List<String>> parts = Lists.partition(withQueries("app", 10).text().lines().toList(), 2);
    for (int i = 0; i < parts.size(); i++) {
      Directories.write(
          rolling.resolve("events_" + (i + 1) + "_app"), String.join("\n", parts.get(i)));
    }
    Directories.write(rolling.resolve("appstatus_app"), "");

    assertThat(read(directory)).hasSize(10).allMatch(run -> run.millis() == 10);
    assertThat(omissions.notes()).isEmpty();

    Files.delete(rolling.resolve("events_5_app"));
    read(directory);
    assertThat(omissions.notes())
        .anyMatch(note -> note.contains("parts of this rolling log are missing"));
  }

  @Test
  void whatIsNoLogIsNamedAndSkipped() throws IOException {
    String log = withQueries("app", 2).text();
    Directories.write(
        directory.resolve("2025/a log [1]"), "\ufeff" + log.replace("\n", "\r\n\r\n"));
    Directories.write(directory.resolve("copy"), log);
    Directories.write(directory.resolve("empty"), "");
    Directories.write(directory.resolve("notes.json"), "{\"password\": \"s3cret\"}");
    Directories.write(directory.resolve("logs.zip"), "PK\3\4");
    Files.createSymbolicLink(
        Files.createDirectory(directory.resolve("x")).resolve("loop"), directory.resolve("x"));

    assertThat(read(directory)).hasSize(2);
    assertThat(String.join("\n", omissions.notes()))
        .contains("copy: skipped, because its application has been read already")
        .contains("empty: skipped, because it is empty")
        .contains("notes.json: skipped, because it is no Spark event log")
        .contains("logs.zip: skipped, because it is a zip archive")
        .contains("directories down")
        .doesNotContain("s3cret");
    assertThat(read(directory + "/2*/a*")).hasSize(2);
    assertThat(read(directory.resolve("2025/a log [1]"))).hasSize(2);
    assertThatThrownBy(() -> read(directory.resolve("absent")))
        .isInstanceOf(FileNotFoundException.class);
  }

  @Test
  void unknownDamagedAndOverlongLinesAreCountedAndTheRestIsRead() throws IOException {
    MadeUpLog log = withQueries("app", 1);
    log.event("com.example.AuditEvent", Map.of("user", "x"))
        .line("{\"Event\":\"SparkListenerJobStart\",\"Properties\":{\"password\":s3cret}}")
        .line("{\"Event\":\"SparkListenerJobStart\",\"Properties\":" + "[".repeat(100_000))
        .line("[1]")
        .event("SparkListenerTaskEnd", Map.of("padding", "x".repeat(LineReader.MAX_LINE_BYTES)))
        .query("last", 10, log.scan("db.small", 1));

    List<QueryRun> runs = read(Directories.write(directory.resolve("log"), log.text()));

    assertThat(descriptions(runs)).containsExactly("q0", "last");
    assertThat(String.join("\n", omissions.notes()))
        .contains("over 32 MB long: 1", "damaged lines skipped: 3")
        .contains("unknown events skipped: 1, such as com.example.AuditEvent")
        .doesNotContain("s3cret");
  }

  @Test
  void noSecretOfTheEnvironmentOrOfAQueryIsKept() throws IOException {
    MadeUpLog log =
        new MadeUpLog(
            "job --key AKIA-one",
            Map.of(
                "spark.hadoop.fs.s3a.access.key",
                "AKIA-one",
                "spark.authenticate.secret.on",
                "true"));
    log.query(
        "SELECT 'AKIA-one', 'two-two', true FROM t OPTIONS (password 'three', url"
            + " 'jdbc:x://u:four@h?pwd=five')",
        10,
        log.scan("db.small", 1),
        "",
        Map.of("my.token", "two-two"));

    QueryRun run = read(Directories.write(directory.resolve("log"), log.text())).get(0);

    assertThat(run.application + run.description())
        .contains("job --key", "true FROM t")
        .doesNotContain("AKIA", "two-two", "three", "four", "five");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "OPTIONS (password='x&s3cret s3cret', user 'kept')",
        "OPTIONS (pwd 'x\\'s3cret', user 'kept')",
        "'fs.azure.account.key.analyticsproduction.dfs.core.windows.net' = \"s3cret\" kept",
        "jdbc:oracle:thin:scott/s3cret@kept",
        "abfs://files/kept?sv=1&sig=s3cret",
        "etl --api-key=s3cret --db-password s3cret --kept"
      })
  void aSecretInAQueryIsMasked(String query) {
    assertThat(new Secrets().hideAndShorten(query, 1000).get())
        .contains("kept")
        .doesNotContain("s3cret");
  }
}
