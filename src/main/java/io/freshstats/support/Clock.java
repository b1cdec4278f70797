package io.freshstats.support;

import com.google.common.base.Ticker;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Time and timers, which a test can replace. */
public interface Clock {
  /** A task that has been scheduled. */
  interface Alarm {
    void cancel();
  }

  /** Milliseconds that start near 0 and never go back. */
  long millis();

  /** Milliseconds since 1970. */
  long wallMillis();

  /** Runs the task later, never on the caller's thread. One clock runs one task at a time. */
  Alarm schedule(long delayMillis, Runnable task);

  default Ticker ticker() {
    return new Ticker() {
      @Override
      public long read() {
        return TimeUnit.MILLISECONDS.toNanos(millis());
      }
    };
  }

  /** The real one. Its timer is a thread of that name, which starts with the first alarm. */
  static Clock system(String threadName) {
    ScheduledExecutorService timer = Threads.timer(threadName);
    return new Clock() {
      @Override
      public long millis() {
        return Threads.now();
      }

      @Override
      public long wallMillis() {
        return System.currentTimeMillis();
      }

      @Override
      public Alarm schedule(long delayMillis, Runnable task) {
        Future<?> scheduled = timer.schedule(task, delayMillis, TimeUnit.MILLISECONDS);
        return () -> scheduled.cancel(false);
      }
    };
  }
}
