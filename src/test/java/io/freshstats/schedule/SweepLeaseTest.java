package io.freshstats.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import io.freshstats.testing.FakeClock;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SweepLeaseTest {
  private static final long PERIOD = 3_600_000;

  private final InMemoryCatalog catalog = new InMemoryCatalog(new Random(1));
  private final FakeClock clock = new FakeClock();
  private final SweepLease first = newLease();
  private final SweepLease second = newLease();

  private SweepLease newLease() {
    return new SweepLease(catalog, clock, PERIOD);
  }

  @BeforeEach
  void firstIsSweeping() throws Exception {
    assertThat(first.tryStart()).isTrue();
  }

  @Test
  void oneSweepServesAllUntilThePeriodIsOver() throws Exception {
    for (; clock.millis() < 10 * SweepLease.EXPIRY_MILLIS; clock.advance(SweepLease.BEAT_MILLIS)) {
      assertThat(first.renew()).isTrue();
      assertThat(second.tryStart()).isFalse();
    }
    first.finish();
    assertThat(second.tryStart()).isFalse();

    clock.advance(PERIOD);
    assertThat(second.tryStart()).isTrue();
    assertThat(first.tryStart()).isFalse();
  }

  @Test
  void aDeadSweepIsTakenOver() throws Exception {
    assertThat(second.tryStart()).isFalse();
    clock.advance(SweepLease.EXPIRY_MILLIS);
    assertThat(second.tryStart()).isTrue();
    assertThat(first.renew()).isFalse();
  }

  @Test
  void aRestartSweepsHoweverRecentTheLastSweep() throws Exception {
    first.finish();
    assertThat(newLease().tryStart()).isTrue();
  }

  @Test
  void lostChangesNeedASweepThatStartsAfterThem() throws Exception {
    second.demandSweep();
    assertThat(second.tryStart()).isFalse();
    first.finish();
    assertThat(second.tryStart()).isTrue();
  }

  @Test
  void likelyBroadcastCandidatesAreSweptFirst() {
    assertThat(List.of(table(0, 10), table(1000, 0), table(0, 1L << 40), table(1000, 1L << 40)))
        .isSortedAccordingTo(TableFeed.ORDER);
  }

  private static TableOutline table(long partitions, long size) {
    return TableOutline.of(1, TableName.of(null, "d", "t"), partitions, size);
  }
}
