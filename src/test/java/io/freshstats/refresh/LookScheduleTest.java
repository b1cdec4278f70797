package io.freshstats.refresh;

import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LookScheduleTest {
  private static final long MINUTE = 60_000;
  private static final long HOUR = 60 * MINUTE;
  private static final long LONG_AGO = -1000 * HOUR;

  private final LookSchedule schedule = new LookSchedule(settings());
  private final Report report = new Report();

  /** When the looks that follow one at the start end, until the sweep takes over or time is up. */
  private List<Long> looks(long start, long cost, long until) {
    List<Long> times = new ArrayList<>();
    for (long now = start; now < until; ) {
      times.add(now);
      schedule.looked(now, cost, report, LONG_AGO);
      OptionalLong next = schedule.nextLookIn(now);
      if (next.isEmpty()) {
        break;
      }
      now += next.getAsLong() + cost;
    }
    return times;
  }

  private static List<Long> gaps(List<Long> times) {
    return IntStream.range(1, times.size()).mapToObj(i -> times.get(i) - times.get(i - 1)).toList();
  }

  @Test
  void aSilentWriteInTheFirstMinuteIsFoundWithin15Seconds() {
    schedule.tableAnnounced(0);
    List<Long> times = looks(0, 1000, 76_000);
    assertThat(gaps(times)).allMatch(gap -> gap + 1000 <= 15_000);
    assertThat(times.get(times.size() - 1)).isGreaterThan(MINUTE + 1000);
  }

  @Test
  void looksThinOutUntilTheSweepTakesOver() {
    schedule.tableAnnounced(0);
    List<Long> times = looks(0, 10, 1000 * HOUR);
    assertThat(gaps(times)).isSorted().hasSizeLessThan(30);
    assertThat(times.get(times.size() - 1)).isBetween(12 * HOUR, 18 * HOUR);
  }

  @Test
  void aTableThatTheSweepFindsLongUnchangedIsLeftToIt() {
    assertThat(looks(0, 10, HOUR)).hasSize(1);
  }

  @Test
  void anEmptyTableStaysOnTheShortPeriodAndForAWhileAfterItsFirstFiles() {
    report.empty = true;

    assertThat(gaps(looks(0, 0, 48 * HOUR))).containsOnly(30_000L);

    report.empty = false;
    schedule.gotFirstFiles(48 * HOUR);
    List<Long> times = looks(48 * HOUR, 0, 96 * HOUR);
    assertThat(gaps(times)).containsOnly(30_000L);
    assertThat(times.get(times.size() - 1)).isEqualTo(50 * HOUR);
  }

  @Test
  void aRunOfAltersIsServedAtOnceButAnEndlessOneIsSpaced() {
    long now = 0;
    long listing = 0;
    for (int alter = 0; alter < 1000; alter++) {
      assertThat(alter >= 7 || schedule.notBefore() <= now).isTrue();
      now = Math.max(now, schedule.notBefore()) + 500;
      listing += 500;
      schedule.looked(now, 500, report, LONG_AGO);
    }
    assertThat((double) listing / now).isBetween(0.19, 0.21);
  }

  @Test
  void partitionEventsDoNotHaveAHugeTableListed() {
    schedule.partitionsChanged(0, 100_000);
    assertThat(schedule.nextLookIn(0).orElseThrow()).isGreaterThan(2 * HOUR);
    assertThat(schedule.coversNewPartitions()).isFalse();

    schedule.partitionsChanged(0, 100);
    assertThat(schedule.nextLookIn(0)).hasValue(10_000);
    assertThat(schedule.coversNewPartitions()).isTrue();
  }
}
