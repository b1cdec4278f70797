package io.freshstats;

import java.util.Map;

/** The metrics at {@code io.freshstats:type=FreshStats}. docs/monitoring.md describes each. */
public interface FreshStatsMXBean {
  String getState();

  String getVersion();

  boolean isActive();

  boolean isEventListener();

  boolean isPreEventListener();

  int getQueuedTables();

  int getQueuedPartitions();

  int getWatchedTables();

  int getFailingTables();

  int getUnsizedTables();

  int getGuardedTables();

  int getColumnsBehindTables();

  long getColumnsBehindSeconds();

  long getLagMillis();

  long getSecondsSinceSweep();

  boolean isSweepRunning();

  long getSweepTablesDone();

  long getSweepTablesFound();

  long getSweepsCompleted();

  long getListings();

  long getFilesRead();

  long getBytesRead();

  Map<String, Long> getOutcomes();
}
