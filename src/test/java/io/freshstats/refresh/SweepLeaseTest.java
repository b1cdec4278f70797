package io.freshstats.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.anyString;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.freshstats.catalog.SweepRecord;
import io.freshstats.stats.TableOutline;
import io.freshstats.stats.TableName;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SweepLeaseTest {
  private static final long PERIOD = 3_600_000;

  private final SweepRecord record = mock(SweepRecord.class);
  private final SweepLease first = newLease();
  private final SweepLease second = newLease();
  private String value = "";
  private long now;

  private SweepLease newLease() {
    return new SweepLease(record, () -> now, PERIOD);
  }

  @BeforeEach
  void firstIsSweeping() throws SQLException {
    when(record.read()).thenAnswer(call -> value);
    doAnswer(call -> value = call.getArgument(1)).when(record).replace(anyString(), anyString());
    assertThat(first.tryStart()).isTrue();
  }

  @Test
  void oneSweepServesAllUntilThePeriodIsOver() throws SQLException {
    for (; now < 10 * SweepLease.EXPIRY_MILLIS; now += SweepLease.BEAT_MILLIS) {
      assertThat(first.renew()).isTrue();
      assertThat(second.tryStart()).isFalse();
    }
    first.finish();
    assertThat(second.tryStart()).isFalse();

    now += PERIOD;
    assertThat(second.tryStart()).isTrue();
    assertThat(first.tryStart()).isFalse();
  }

  @Test
  void aDeadSweepIsTakenOver() throws SQLException {
    assertThat(second.tryStart()).isFalse();
    now += SweepLease.EXPIRY_MILLIS;
    assertThat(second.tryStart()).isTrue();
    assertThat(first.renew()).isFalse();
  }

  @Test
  void aRestartSweepsHoweverRecentTheLastSweep() throws SQLException {
    first.finish();
    assertThat(newLease().tryStart()).isTrue();
  }

  @Test
  void lostChangesNeedASweepThatStartsAfterThem() throws SQLException {
    second.demandSweep();
    assertThat(second.tryStart()).isFalse();
    first.finish();
    assertThat(second.tryStart()).isTrue();
  }

  @Test
  void likelyBroadcastCandidatesAreSweptFirst() {
    assertThat(roundOf(10, 0)).isLessThan(roundOf(0, 1L << 40)).isLessThan(roundOf(1000, 0));
    assertThat(roundOf(1000, 0)).isLessThan(roundOf(100_000, 0));
  }

  private static int roundOf(long partitions, long size) {
    return Sweep.roundOf(new TableOutline(1, new TableName(null, "d", "t"), partitions, size));
  }
}
