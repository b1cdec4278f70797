package io.freshstats.schedule;

import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshResult.Observation;
import io.freshstats.refresh.RefreshResult.Status;
import io.freshstats.refresh.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PollPolicyTest {
  private static final long MINUTE = 60_000;
  private static final long HOUR = 60 * MINUTE;

  private final PollPolicy policy = new PollPolicy(settings());
  private final RefreshResult report = whole().build(Status.DONE);

  private static RefreshResult.Builder whole() {
    return new RefreshResult.Builder().observe(Observation.WHOLE, true);
  }

  /** When the polls that follow one at the start end, until the sweep takes over or time is up. */
  private List<Long> polls(long start, long cost, long until) {
    List<Long> times = new ArrayList<>();
    for (long now = start; now < until; ) {
      times.add(now);
      policy.tableListed(now, cost, report);
      policy.tableSized(report);
      OptionalLong next = policy.nextPollIn(now);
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
    policy.tableEvent(0);
    List<Long> times = polls(0, 1000, 76_000);
    assertThat(gaps(times)).allMatch(gap -> gap + 1000 <= 15_000);
    assertThat(times.get(times.size() - 1)).isGreaterThan(MINUTE + 1000);
  }

  @Test
  void pollsThinOutAndEndAfterAMinute() {
    policy.tableEvent(0);

    List<Long> times = polls(0, 10, HOUR);

    assertThat(gaps(times)).isSorted().hasSizeLessThan(12);
    assertThat(times.get(times.size() - 1)).isBetween(MINUTE, 2 * MINUTE);
  }

  @Test
  void aTableThatTheSweepFindsLongUnchangedIsLeftToIt() {
    assertThat(polls(0, 10, HOUR)).hasSize(1);
  }

  @Test
  void aRunOfAltersIsServedAtOnceButAnEndlessOneIsSpaced() {
    long now = 0;
    long listing = 0;
    for (int alter = 0; alter < 1000; alter++) {
      assertThat(alter >= 7 || policy.notBefore() <= now).isTrue();
      now = Math.max(now, policy.notBefore()) + 500;
      listing += 500;
      policy.tableListed(now, 500, report);
    }
    assertThat((double) listing / now).isBetween(0.19, 0.21);
  }

  @Test
  void partitionEventsDoNotHaveAHugeTableListed() {
    policy.partitionEvent(List.of("p=1"), 0);
    policy.tableSized(new RefreshResult.Builder().partitions(100_000).build(Status.DONE));
    assertThat(policy.nextPollIn(0).orElseThrow()).isGreaterThan(2 * HOUR);
    assertThat(policy.partitionsToPoll(0).names()).containsExactly("p=1");

    policy.tableSized(new RefreshResult.Builder().partitions(100).build(Status.DONE));
    assertThat(policy.nextPollIn(0)).hasValue(10_000);
    assertThat(policy.partitionsToPoll(0)).isEqualTo(Scope.NONE);
  }
}
