package io.freshstats.formats.io;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.spy;

import io.freshstats.formats.CostlyFiles;
import io.freshstats.formats.FailingSource;
import io.freshstats.formats.MemorySource;
import io.freshstats.formats.Refusals;
import io.freshstats.formats.Tables;
import io.freshstats.formats.Writers;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.MemoryPool.Reservation;
import io.freshstats.formats.io.MemoryPool.WaitListener;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 2, unit = MINUTES)
class MemoryPoolTest {
  private static final WaitListener MUST_NOT_WAIT =
      () -> {
        throw new IOException("had to wait");
      };

  private final MemoryPool pool = new MemoryPool(100, Duration.ofMinutes(1));
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  @Test
  void readersWaitInOrderUntilBytesAreReleased() throws Exception {
    Reservation holder = reserve(pool, 60);
    CountDownLatch waiting = new CountDownLatch(1);
    Future<?> large =
        threads.submit(
            () -> {
              pool.newReservation().grow(70, waiting::countDown);
              return null;
            });
    waiting.await();
    assertThatThrownBy(() -> reserve(pool, 10)).hasMessage("had to wait");
    holder.close();
    large.get();
    reserve(pool, 10);
    assertThat(pool.usedBytes()).isEqualTo(80);
  }

  @Test
  void oneHolderAtATimeMayGrowPastTheCapacity() throws IOException {
    Reservation first = reserve(pool, 50);
    Reservation second = reserve(pool, 50);
    first.grow(20, MUST_NOT_WAIT);
    first.grow(20, MUST_NOT_WAIT);
    assertThatThrownBy(() -> second.grow(60, MUST_NOT_WAIT)).hasMessage("had to wait");
    first.close();
    second.grow(60, MUST_NOT_WAIT);
    second.close();
    reserve(pool, 500).close();
    assertThat(pool.usedBytes()).isZero();
  }

  @Test
  void readersThatAllGrowDoNotDeadlock() throws Exception {
    AtomicLong peak = new AtomicLong();
    Callable<Void> reader =
        () -> {
          for (int file = 0; file < 100; file++) {
            try (Reservation reservation = pool.newReservation()) {
              for (int step = 0; step < 3; step++) {
                reservation.grow(20, () -> {});
                peak.accumulateAndGet(pool.usedBytes(), Math::max);
              }
            }
          }
          return null;
        };
    for (Future<Void> result : threads.invokeAll(Collections.nCopies(16, reader))) {
      result.get();
    }
    assertThat(peak.get()).isLessThanOrEqualTo(100 + 60);
    assertThat(pool.usedBytes()).isZero();
  }

  @Test
  void aWaitThatTakesTooLongFailsWithoutBlamingTheFileOrItsFileSystem() throws IOException {
    MemoryPool impatient = new MemoryPool(100, Duration.ZERO);
    reserve(impatient, 100);
    assertThatThrownBy(() -> impatient.newReservation().grow(1, () -> {}))
        .isExactlyInstanceOf(IOException.class)
        .hasMessageContaining("larger heap");
  }

  @Test
  void anInterruptedWaitIsNotTakenForADamagedFile() throws IOException {
    Format text = Tables.hiveText();
    Format avro = Tables.spark("avro");
    Source textFile = new MemorySource("a.bz2", Writers.compress(".bz2", new byte[10]));
    Source avroFile = new MemorySource("a", Writers.avro(3, 10, "bzip2"));
    Reservation everything = reserve(MemoryPool.SHARED, Long.MAX_VALUE / 2);
    try {
      Thread.currentThread().interrupt();
      assertThatThrownBy(() -> text.countRows(textFile)).isInstanceOf(InterruptedIOException.class);
      assertThatThrownBy(() -> avro.summarize(avroFile)).isInstanceOf(InterruptedIOException.class);
    } finally {
      Thread.interrupted();
      everything.close();
    }
    assertThat(text.countRows(textFile)).isOne();
  }

  @Test
  void aWaitingReaderKeepsItsSourceAlive() throws Exception {
    MemorySource file = new MemorySource("a.bz2", Writers.compress(".bz2", new byte[10]));
    CountDownLatch keptAlive = new CountDownLatch(2);
    Source source = spy(file);
    doAnswer(
            call -> {
              keptAlive.countDown();
              return null;
            })
        .when(source)
        .keepAlive();
    Reservation everything = reserve(MemoryPool.SHARED, Long.MAX_VALUE / 2);
    Future<Long> rows = threads.submit(() -> Tables.hiveText().countRows(source));
    try {
      keptAlive.await();
    } finally {
      everything.close();
    }
    assertThat(rows.get()).isOne();
  }

  @Test
  void ordinaryFilesNeedNothingFromThePool() throws IOException {
    Reservation everything = reserve(MemoryPool.SHARED, Long.MAX_VALUE / 2);
    try {
      for (String suffix : new String[] {".gz", ".deflate", ".snappy", ".lz4", ".zst"}) {
        byte[] file = Writers.compress(suffix, CostlyFiles.repeat("{}\n", 50_000));
        Format json = Tables.spark("json", "mode=FAILFAST");
        assertThat(json.summarize(new MemorySource("a" + suffix, file)).rows()).isEqualTo(50_000);
      }
      Source avro = new MemorySource("a", Writers.avro(300, 100, "zstandard"));
      assertThat(Tables.spark("avro").summarize(avro).decodedSize()).isPresent();
    } finally {
      everything.close();
    }
  }

  @Test
  void everyOutcomeOfAReadReleasesItsBytes() throws IOException {
    Format text = Tables.hiveText();
    byte[] file = Writers.compress(".bz2", new byte[10]);
    text.countRows(new MemorySource("a.bz2", file));
    Refusals.assertRefused(
        "damaged", () -> text.countRows(new MemorySource("a.bz2", Arrays.copyOf(file, 20))));
    IOException failure = new IOException("connection reset");
    assertThatThrownBy(() -> text.countRows(new FailingSource("a.bz2", file, 20, failure)))
        .isSameAs(failure);
    assertThat(MemoryPool.SHARED.usedBytes()).isZero();
  }

  private static Reservation reserve(MemoryPool pool, long bytes) throws IOException {
    Reservation reservation = pool.newReservation();
    reservation.grow(bytes, MUST_NOT_WAIT);
    return reservation;
  }
}
