package io.freshstats.files;

import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How tables and stores share the threads and the connections, when calls hang or are unwanted. */
class FileSystemSharingTest {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  /** The calls of one test, each known as its kind and its path: {@code open s3a://b/t/a}. */
  private static final class Traffic {
    final Multiset<String> begun = ConcurrentHashMultiset.create();
    final CompletableFuture<Boolean> recovered = new CompletableFuture<>();
    volatile Predicate<String> hangs = call -> false;

    void pass(String call) {
      begun.add(call);
      if (hangs.test(call)) {
        recovered.join();
        Thread.interrupted();
      }
    }

    long count(String prefix) {
      return begun.stream().filter(call -> call.startsWith(prefix)).count();
    }
  }

  /** Local files under any scheme and authority. Its calls that hang ignore interrupts. */
  public static final class Store extends RawLocalFileSystem {
    private static volatile Traffic current = new Traffic();
    private final Traffic traffic = current;
    private URI uri = URI.create("file:///");

    @Override
    public void initialize(URI name, Configuration configuration) throws IOException {
      super.initialize(name, configuration);
      uri = name.resolve("/");
    }

    @Override
    public URI getUri() {
      // The superclass's constructor asks before our fields are set.
      return uri == null ? super.getUri() : uri;
    }

    @Override
    public FileStatus[] listStatus(Path path) throws IOException {
      traffic.pass("list " + path);
      return super.listStatus(path);
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
      FileStatus local = super.getFileStatus(path);
      return new FileStatus(local.getLen(), local.isDirectory(), 1, 1, 1, local.getPath());
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
      traffic.pass("open " + path);
      return super.open(path, bufferSize);
    }
  }

  @TempDir java.nio.file.Path directory;

  private final Traffic traffic = new Traffic();
  private final Configuration configuration = new Configuration();
  private Measurer measurer = new Measurer(settings(), configuration);

  @BeforeEach
  void mount() {
    Store.current = traffic;
    for (String scheme : List.of("gs", "s3a")) {
      configuration.set("fs." + scheme + ".impl", Store.class.getName());
      configuration.setBoolean("fs." + scheme + ".impl.disable.cache", true);
    }
  }

  private void restartWith(String... settings) {
    measurer.close();
    measurer = new Measurer(settings(settings), configuration);
  }

  @AfterEach
  void recover() {
    measurer.close();
    traffic.recovered.complete(true);
  }

  private StatsTarget target(String store, String name, int files) {
    IntStream.range(0, files).forEach(i -> writeRows(directory.resolve(name + "/" + i), 1));
    return StatsTarget.of(Storage.spark(store + directory.resolve(name), "text", Map.of()));
  }

  private CompletableFuture<List<MeasureResult>> measure(
      String store, String table, int files, CountMode mode) {
    return measurer.measure(
        store + table, List.of(target(store, table, files)), mode, TableListing.NONE);
  }

  private List<CompletableFuture<List<MeasureResult>>> listMany(
      String store, String prefix, int tables) {
    return IntStream.range(0, tables)
        .mapToObj(i -> measure(store, prefix + i, 0, CountMode.SIZES_ONLY))
        .toList();
  }

  private static MeasureResult await(CompletableFuture<List<MeasureResult>> measured) {
    assertThat(measured).succeedsWithin(PATIENCE);
    return measured.join().get(0);
  }

  private void assertGetsItsSize(String store, String table) {
    MeasureResult result = await(measure(store, table, 1, CountMode.SIZES_ONLY));
    assertThat(result.problem()).isEmpty();
    assertThat(result.measurement().orElseThrow().size()).isEqualTo(10);
  }

  @ParameterizedTest
  @CsvSource({"2, 1h", "4, 1h", "2, 500ms"})
  void storesThatHangLeaveThreadsForAnother(int stores, String timeout) {
    restartWith("threads.list", "4", "file.timeout", timeout);
    traffic.hangs = call -> call.contains("//down");
    var hanging =
        IntStream.range(0, stores)
            .mapToObj(i -> listMany("gs://down" + i, "t", 50))
            .flatMap(List::stream)
            .toList();
    if (timeout.endsWith("ms")) {
      hanging.forEach(table -> assertThat(await(table).timedOut()).isTrue());
    }

    assertGetsItsSize("gs://up", "new");
    assertThat(traffic.count("list gs://down")).isLessThanOrEqualTo(3L * stores);
  }

  @Test
  void aStoreWhoseCallsTimeOutFailsTheNextAtOnceUntilItIsBack() {
    restartWith("file.timeout", "500ms");
    traffic.hangs = call -> true;
    listMany("gs://down", "first", 3).forEach(FileSystemSharingTest::await);

    listMany("gs://down", "next", 200).forEach(it -> assertThat(await(it).timedOut()).isTrue());
    assertThat(traffic.count("list")).as("three calls and some probes").isLessThan(8);

    traffic.hangs = call -> false;
    eventually().untilAsserted(() -> assertGetsItsSize("gs://down", "probe"));
    listMany("gs://down", "next", 20).forEach(it -> assertThat(await(it).problem()).isEmpty());
  }

  @Test
  void aDirectoryOfTablesThatHangsDoesNotShutItsStoreOff() {
    restartWith("file.timeout", "500ms");
    traffic.hangs = call -> call.contains("/mount/");
    listMany("gs://b", "mount/t", 4).forEach(FileSystemSharingTest::await);

    IntStream.range(0, 5).forEach(i -> assertGetsItsSize("gs://b", "mounted" + i));
  }

  @Test
  void cancellingCallsOffTheQueuedListingsAndReads() {
    restartWith("threads.list", "1", "threads.read", "1");
    traffic.hangs = call -> call.startsWith("open") || call.endsWith("/p1");
    List<StatsTarget> partitions =
        IntStream.range(0, 10).mapToObj(i -> target("gs://b", "p" + i, 5)).toList();
    var dropped = measurer.measure("t", partitions, CountMode.ALL_COUNTS, TableListing.NONE);
    eventually().until(() -> traffic.count("list") == 2 && traffic.count("open") == 1);

    dropped.cancel(false);
    traffic.recovered.complete(true);

    // Groups take turns, so that this one ends only after ten calls of any that is left.
    List<StatsTarget> later =
        IntStream.range(0, 10).mapToObj(i -> target("gs://later", "q" + i, 1)).toList();
    await(measurer.measure("u", later, CountMode.ALL_COUNTS, TableListing.NONE));
    assertThat(traffic.count("list gs://b")).isEqualTo(2);
    assertThat(traffic.count("open gs://b")).isEqualTo(1);
  }

  @Test
  void cancellingStopsALongReadThatIsUnderWay() {
    restartWith("threads.scan", "1");
    traffic.hangs = call -> call.startsWith("open");
    writeRows(directory.resolve("long/a"), 400_000);
    writeRows(directory.resolve("next/a"), 40_000);
    var dropped = measure("gs://b", "long", 0, CountMode.ALL_COUNTS);
    eventually().until(() -> traffic.count("open") == 1);

    dropped.cancel(false);
    traffic.recovered.complete(true);

    await(measure("gs://b", "next", 0, CountMode.ALL_COUNTS));
    assertThat(measurer.metrics().bytesRead()).isLessThan(1_000_000);
    assertThat(await(measure("gs://b", "long", 0, CountMode.ALL_COUNTS)).read().value())
        .as("a read that was stopped is not remembered as a fault of the file")
        .hasValue(400_000);
  }

  @ParameterizedTest
  @CsvSource({"fs.s3a.connection.maximum", "fs.s3a.bucket.b.connection.maximum"})
  void aBucketKeepsHalfOfItsConnectionsAndReadsLeaveSomeToListings(String key) {
    configuration.set("fs.s3a.connection.maximum", "1000");
    configuration.set(key, "15");
    restartWith();
    traffic.hangs = call -> call.startsWith("open") || call.contains("/slow");
    var counts =
        IntStream.range(0, 12)
            .mapToObj(i -> measure("s3a://b", "t" + i, 2, CountMode.ALL_COUNTS))
            .toList();
    eventually().until(() -> traffic.count("list") == 12 && traffic.count("open") >= 3);
    assertGetsItsSize("s3a://b", "new");

    var listings = listMany("s3a://b", "slow", 12);
    eventually().until(() -> traffic.count("list") >= 13 + 3);
    assertGetsItsSize("s3a://other", "elsewhere");
    assertThat(traffic.count("open")).isEqualTo(3);
    assertThat(traffic.count("list s3a://b")).isEqualTo(13 + 3);

    traffic.recovered.complete(true);
    counts.forEach(table -> assertThat(await(table).read().value()).hasValue(2));
    listings.forEach(table -> assertThat(await(table).problem()).isEmpty());
  }
}
