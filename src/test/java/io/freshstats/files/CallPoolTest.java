package io.freshstats.files;

import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CallPoolTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final CallPool pool =
      new CallPool(
          "test",
          8,
          Duration.ofMillis(-1),
          new ConnectionQuota(settings(), new Configuration(false)));
  private final CompletableFuture<Boolean> recovered = new CompletableFuture<>();
  private final AtomicInteger started = new AtomicInteger();

  /** A call that ignores interrupts. */
  private CompletableFuture<Boolean> hang(CallPool.Group group, String path) {
    return pool.submit(
        group,
        new Path(path),
        progress -> {
          started.incrementAndGet();
          return recovered.join();
        });
  }

  private CompletableFuture<Boolean> answer(String owner, String path) {
    return pool.submit(new CallPool.Group(owner), new Path(path), progress -> true);
  }

  @AfterEach
  void recover() {
    recovered.complete(true);
    pool.close();
  }

  @Test
  void oneTableTakesHalfOfTheThreads() {
    CallPool.Group table = new CallPool.Group("huge");
    List<CompletableFuture<Boolean>> calls =
        IntStream.range(0, 100).mapToObj(i -> hang(table, "a://x/" + i)).toList();
    assertThat(answer("other", "a://x/other")).succeedsWithin(PATIENCE);
    eventually().until(() -> started.get() == 4);

    recovered.complete(true);
    calls.forEach(call -> assertThat(call).succeedsWithin(PATIENCE));
  }

  @Test
  void furtherGroupsOfOneTableTakeNoneOfTheOtherHalf() {
    IntStream.range(0, 100).forEach(i -> hang(new CallPool.Group("huge"), "a://x/" + i).isDone());
    assertThat(answer("other", "a://x/other")).succeedsWithin(PATIENCE);
    eventually().until(() -> started.get() == 4);
  }

  @Test
  void oneFileSystemTakesThreeQuarters() {
    List<CompletableFuture<Boolean>> calls =
        IntStream.range(0, 100)
            .mapToObj(i -> hang(new CallPool.Group(i), "a://down/" + i))
            .toList();
    assertThat(answer("other", "a://up/other")).succeedsWithin(PATIENCE);
    eventually().until(() -> started.get() == 6);

    pool.expire();
    assertThat(calls).allMatch(CompletableFuture::isCompletedExceptionally);
  }

  @Test
  void closingCallsOffWhatIsQueued() {
    CallPool.Group table = new CallPool.Group("huge");
    List<CompletableFuture<Boolean>> calls =
        IntStream.range(0, 10).mapToObj(i -> hang(table, "a://x/" + i)).toList();
    pool.close();
    assertThat(calls.subList(4, 10)).allMatch(CompletableFuture::isCancelled);
  }

  @Test
  void aCallThatIsSubmittedAfterItsGroupWasCancelledDoesNotRun() {
    CallPool.Group table = new CallPool.Group("dropped");
    pool.cancel(table);
    assertThat(hang(table, "a://x/late")).isCancelled();
  }

  @Test
  void aStuckCallIsNotJoinedUntilItHasEnded() {
    CompletableFuture<Boolean> call = hang(new CallPool.Group("table"), "a://x/stuck");
    pool.expire();
    assertThat(call)
        .failsWithin(PATIENCE)
        .withThrowableThat()
        .withMessageContaining("a://x/stuck: no answer");
    assertThat(answer("table", "a://x/stuck")).isCompletedExceptionally();
    assertThat(answer("table", "a://x/sibling")).succeedsWithin(PATIENCE);

    recovered.complete(true);
    eventually()
        .untilAsserted(() -> assertThat(answer("table", "a://x/stuck")).succeedsWithin(PATIENCE));
  }
}
