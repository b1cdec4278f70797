package io.freshstats.schedule;

import io.freshstats.stats.SizeState;
import io.freshstats.stats.TableName;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;

/** What the queue held at one moment. docs/monitoring.md describes the figures. */
public final class QueueStatus {
  /** The state of each table that has work and is not {@code FRESH}. */
  public final Map<TableName, SizeState> states = new HashMap<>();

  /** The tables whose last listing or check failed, each with the reason. */
  public final Map<TableName, String> failingTables = new HashMap<>();

  /**
   * The tables whose statistics do not reflect their events yet, each with the time of its oldest
   * event. The time is 0 if only work that followed from an event is left, such as a count.
   */
  public final Map<TableName, Long> pendingTables = new HashMap<>();

  public final int queuedPartitions;

  /** How many tables have work that is running or due. */
  public int queuedTables;

  /** How many tables have any work, be it only planned for later. */
  public int watchedTables;

  /** The age of the oldest event whose work has not ended. */
  public long lagMillis;

  QueueStatus(Collection<TableSchedule> tables, int queuedPartitions, long now) {
    this.queuedPartitions = queuedPartitions;
    for (TableSchedule table : tables) {
      TableRequests requests = table.requests;
      if (requests.isEmpty()) {
        continue;
      }
      if (table.state() != SizeState.FRESH) {
        states.put(table.name, table.state());
      }
      table.whyFailing().ifPresent(reason -> failingTables.put(table.name, reason));
      OptionalLong eventAt = requests.oldestEventAt();
      if (eventAt.isPresent() || requests.hasUnfinishedWork()) {
        pendingTables.put(table.name, eventAt.orElse(0));
      }
      queuedTables += requests.isBusy(now) ? 1 : 0;
      watchedTables++;
      lagMillis = Math.max(lagMillis, now - eventAt.orElse(now));
    }
  }
}
