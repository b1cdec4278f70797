package io.freshstats.refresh;

import io.freshstats.stats.Cause;
import java.util.concurrent.Executor;

/** What a running task needs from the scheduler. It runs the task's steps. */
public interface TaskHost extends Executor {
  /** Reports that the task begins to list so many partitions, which may delay its next step. */
  void beginsListing(int partitions);

  /** Asks for a refresh of what a check has just found, without waiting for the check to end. */
  void requestRefresh(Cause cause, Scope scope);
}
