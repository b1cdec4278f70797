package io.freshstats.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.refresh.RefreshKind;
import io.freshstats.testing.FakeClock;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PriorityExecutorTest {
  private final FakeClock clock = new FakeClock();
  private final PriorityExecutor executor =
      new PriorityExecutor(clock, step -> clock.schedule(1, step), 1, 1);
  private final List<String> ended = new ArrayList<>();

  /** A task of some steps, each of which lists the given number of locations. */
  private final class Task {
    final PriorityExecutor.Ticket ticket;
    private final String name;
    private final int locations;
    private int stepsLeft;

    Task(String name, Priority priority, int steps, int locations) {
      this.name = name;
      this.stepsLeft = steps;
      this.locations = locations;
      this.ticket = executor.submit(RefreshKind.TABLE, priority, this::step);
    }

    private void step() {
      executor.chargeListing(ticket, locations);
      if (--stepsLeft == 0) {
        ended.add(name);
        executor.release(ticket);
      } else {
        executor.execute(ticket, this::step);
      }
    }
  }

  @Test
  void aLongTaskTakesTurnsWithAShortOne() {
    new Task("long", Priority.EVENT, 100, 0);
    new Task("short", Priority.EVENT, 3, 0);
    clock.advance(200);
    assertThat(ended).containsExactly("short", "long");
  }

  @Test
  void theSweepsRateHoldsBackRoutineWorkAloneAndAWaitingClientLiftsIt() {
    Task routine = new Task("routine", Priority.SWEEP, 2, 60);
    clock.advance(10);
    new Task("later", Priority.SWEEP, 1, 0);
    new Task("event", Priority.EVENT, 1, 0);
    clock.advance(30_000);
    assertThat(ended).containsExactly("event");

    executor.promote(routine.ticket, Priority.WAITED);
    clock.advance(10);
    assertThat(ended).endsWith("routine");
    clock.advance(32_000);
    assertThat(ended).endsWith("later");
  }

  @Test
  void retriesThatHangTakeOnlyThePlacesOfRetries() {
    List<PriorityExecutor.Ticket> hanging =
        Stream.generate(() -> executor.submit(RefreshKind.TABLE, Priority.RETRY, () -> {}))
            .limit(Priority.RETRY.maxUnderWay)
            .toList();
    new Task("retry", Priority.RETRY, 1, 0);
    new Task("sweep", Priority.SWEEP, 1, 0);
    clock.advance(100);
    assertThat(ended).containsExactly("sweep");

    executor.release(hanging.get(0));
    clock.advance(10);
    assertThat(ended).containsExactly("sweep", "retry");
  }
}
