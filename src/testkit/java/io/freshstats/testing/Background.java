package io.freshstats.testing;

import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Runs a client's calls beside the test's own. */
public final class Background {
  /** Calls that may fail. */
  public interface Calls {
    void run() throws Exception;
  }

  private Background() {}

  /** Starts a thread for the calls. The future has their failure, if any. */
  public static Future<?> inBackground(Calls calls) {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              calls.run();
              return true;
            });
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return task;
  }
}
