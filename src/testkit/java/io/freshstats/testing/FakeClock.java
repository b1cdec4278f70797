package io.freshstats.testing;

import io.freshstats.support.Clock;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** Time that passes only when a test lets it. Tasks run on the test's thread, in order. */
public final class FakeClock implements Clock {
  private static final long WALL_ORIGIN = 1_800_000_000_000L;

  private static final class Task {
    long at;
    long order;
    Runnable action;
  }

  private final PriorityQueue<Task> tasks =
      new PriorityQueue<>(
          Comparator.<Task>comparingLong(task -> task.at).thenComparingLong(task -> task.order));
  private long now;
  private long scheduled;

  @Override
  public long millis() {
    return now;
  }

  @Override
  public long wallMillis() {
    return WALL_ORIGIN + now;
  }

  @Override
  public Alarm schedule(long delayMillis, Runnable action) {
    Task task = new Task();
    task.at = now + Math.max(0, delayMillis);
    task.order = scheduled++;
    task.action = action;
    tasks.add(task);
    return () -> task.action = () -> {};
  }

  /** Runs the tasks that become due, and fails if they never let time pass. */
  public void advance(long millis) {
    long until = now + millis;
    for (int atOnce = 0; !tasks.isEmpty() && tasks.element().at <= until; atOnce++) {
      Task task = tasks.remove();
      atOnce = task.at > now ? 0 : atOnce;
      if (atOnce > 100_000) {
        throw new AssertionError("Tasks keep scheduling one another at " + now);
      }
      now = task.at;
      task.action.run();
    }
    now = until;
  }

  /** The same time, for a process whose tasks are dropped once it has died. */
  public Clock forProcess(BooleanSupplier alive) {
    return new Clock() {
      @Override
      public long millis() {
        return now;
      }

      @Override
      public long wallMillis() {
        return FakeClock.this.wallMillis();
      }

      @Override
      public Alarm schedule(long delayMillis, Runnable action) {
        return FakeClock.this.schedule(
            delayMillis,
            () -> {
              if (alive.getAsBoolean()) {
                action.run();
              }
            });
      }
    };
  }
}
