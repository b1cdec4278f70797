package io.freshstats.refresh;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.catalog.ConflictException;
import io.freshstats.stats.TableName;
import io.freshstats.support.LruCache;
import io.freshstats.support.Threads;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All that is owed on one table: it turns events, and the reports of refreshes, into requests in
 * its lanes. Guarded by the scheduler's lock.
 */
final class TableWork {
  private static final long CONFLICT_PAUSE_MILLIS = 200;
  private static final int MAX_FOLLOWED_PARTITIONS = 1000;

  final TableMemory memory;

  private final Scheduler scheduler;
  private final Tools tools;
  private final LookSchedule schedule;
  private final Map<Lane, Slot> slots = new EnumMap<>(Lane.class);

  /** When partitions were last named in an event, while any of them gets early looks. */
  private @Nullable LruCache<String, Long> recent;

  private int names;

  TableWork(Scheduler scheduler, Tools tools, TableName name) {
    this.scheduler = scheduler;
    this.tools = tools;
    this.schedule = new LookSchedule(tools.settings);
    this.memory =
        new TableMemory(name, new Doubts(Threads::now, tools.settings.withdrawAfter().toMillis()));
  }

  private Slot slot(Lane lane) {
    return slots.computeIfAbsent(lane, key -> new Slot(scheduler, tools, this, lane));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits.
  void tableChanged() {
    tableChanged(0);
  }

  /** Asks for a look. The result is false at once if it is known to take longer than the wait. */
  CompletableFuture<Boolean> tableChanged(long waitMillis) {
    long now = Threads.now();
    Slot looks = slot(Lane.TABLE);
    long running = looks.runningFor();
    long startsIn =
        Math.max(schedule.notBefore() - now, running < 0 ? 0 : schedule.cost() - running);
    boolean worthWaiting =
        Math.max(startsIn, 0) + schedule.cost() < waitMillis && running < waitMillis;

    Request request =
        Request.announced(Scope.whole(), worthWaiting ? Priority.WAITED : Priority.EVENT);
    CompletableFuture<Boolean> done = worthWaiting ? request.addWaiter() : completedFuture(false);
    schedule.tableAnnounced(now);
    memory.lookOwed = true;
    memory.alters.incrementAndGet();
    looks.ask(request);
    return done;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits.
  void partitionsChanged(List<String> partitions) {
    partitionsChanged(partitions, Priority.EVENT);
  }

  CompletableFuture<Boolean> partitionsChanged(List<String> partitions, Priority priority) {
    if (recent == null) {
      recent = new LruCache<>(MAX_FOLLOWED_PARTITIONS);
    }
    Long now = Threads.now();
    for (String partition : partitions) {
      recent.put(partition, now);
    }
    Request request = Request.announced(Scope.of(partitions), priority);
    CompletableFuture<Boolean> done =
        priority == Priority.WAITED ? request.addWaiter() : completedFuture(false);
    ask(0, request);
    return done;
  }

  /** Whether partitions have changed whose refresh has not ended. */
  boolean hasPartitionWork() {
    return slot(Lane.PARTITIONS).oldestEventAt() != Long.MAX_VALUE;
  }

  CompletableFuture<Boolean> restore() {
    return askAndWait(Lane.RESTORE, new Request(new Scope(), Priority.WAITED));
  }

  /** A table that has a look of its own coming needs none from the sweep. */
  CompletableFuture<Boolean> sweep() {
    Slot looks = slot(Lane.TABLE);
    return looks.isBusy() || looks.hasPlans()
        ? completedFuture(true)
        : askAndWait(Lane.TABLE, new Request(Scope.whole(), Priority.ROUTINE));
  }

  private CompletableFuture<Boolean> askAndWait(Lane lane, Request request) {
    CompletableFuture<Boolean> done = request.addWaiter();
    slot(lane).ask(request);
    return done;
  }

  /** Asks for a look at the request's scope, in the lane for that scope. */
  private void ask(long inMillis, Request request) {
    Slot partitions = slot(Lane.PARTITIONS);
    if (request.scope.isWhole()) {
      slot(Lane.TABLE).askIn(inMillis, request);
    } else if (partitions.names() + request.scope.names().size() >= Scope.MAX_NAMES) {
      request.releaseWaiters(false);
      ask(inMillis, request.again(Scope.whole(), request.priority()));
    } else {
      partitions.askIn(inMillis, request);
    }
  }

  /** Plans what follows from a refresh. */
  void ended(Lane lane, Request request, Report report, long millis, @Nullable Throwable failure) {
    if (memory.cancelled) {
      return;
    }
    Slot slot = slot(lane);
    if (failure != null) {
      tools.totals.forget(memory.name);
      boolean gaveWay = failure instanceof ConflictException;
      if (!gaveWay) {
        tools.outcomes.error(memory.name.toString(), failure);
      }
      Request again = request.again(request.scope, followUp(lane, request));
      slot.askIn(gaveWay ? CONFLICT_PAUSE_MILLIS : slot.backOff(), again);
      return;
    }
    if (lane == Lane.TABLE) {
      memory.lookOwed = slot.hasDue();
    }
    if (report.nothingToWatch || lane == Lane.RESTORE) {
      return;
    }
    planRetries(lane, request, report);
    planCounts(lane, request, report);
    planLooks(lane, request, report, millis);
  }

  private static Priority followUp(Lane lane, Request request) {
    return lane == Lane.COUNTS ? request.priority() : request.priority().forFollowUp();
  }

  private void planRetries(Lane lane, Request request, Report report) {
    Priority priority = request.priority().forFollowUp();
    if (!report.failed.isEmpty()) {
      // The doubts remember that it was announced, and the lag should not count an unreadable file.
      long pause = slot(lane).backOff();
      long untilWithdrawal = memory.doubts.millisUntilOverdue();
      ask(
          untilWithdrawal > 0 ? Math.min(pause, untilWithdrawal) : pause,
          new Request(report.failed, priority));
    } else if (lane != Lane.COUNTS) {
      slot(lane).succeeded();
    }
    if (!report.conflicted.isEmpty()) {
      ask(CONFLICT_PAUSE_MILLIS, request.again(report.conflicted, priority));
    }
    if (!report.disputed.isEmpty()) {
      ask(report.disputeEndsInMillis, new Request(report.disputed, priority));
    }
    // Partitions that are missing from the total are mostly those whose events are in the queue.
    boolean lookedAtAll = lane == Lane.TABLE && report.missing.isWhole();
    if (!report.missing.isEmpty() && !slot(Lane.PARTITIONS).hasDue() && !lookedAtAll) {
      ask(0, new Request(report.missing, priority));
    }
    if (report.wholeTableDue) {
      ask(
          0,
          new Request(
              Scope.whole(), request.priority() == Priority.WAITED ? Priority.EVENT : priority));
    }
    if (report.totalDueInMillis >= 0) {
      ask(report.totalDueInMillis, new Request(new Scope(), priority));
    }
  }

  private void planCounts(Lane lane, Request request, Report report) {
    Priority priority = request.priority().forCounts();
    if (!report.uncounted.isEmpty()) {
      // Counts are left over from a count only when memory for their listings ran short.
      long pause = lane == Lane.COUNTS ? CONFLICT_PAUSE_MILLIS : 0;
      slot(Lane.COUNTS).askIn(pause, new Request(report.uncounted, priority));
    }
    if (!report.unread.isEmpty()) {
      Slot counts = slot(Lane.COUNTS);
      counts.askIn(counts.backOff(), new Request(report.unread, priority));
    } else if (lane == Lane.COUNTS && report.failed.isEmpty()) {
      slot(lane).succeeded();
    }
  }

  private void planLooks(Lane lane, Request request, Report report, long millis) {
    long now = Threads.now();
    if (report.gotFirstFiles) {
      schedule.gotFirstFiles(now);
    }
    if (lane == Lane.TABLE) {
      long activeAt = now - (System.currentTimeMillis() - report.lastActivity);
      schedule.looked(now, millis, report, activeAt);
      if (!schedule.isEarly(now)) {
        recent = null;
      }
    } else if (lane == Lane.PARTITIONS) {
      if (request.isAnnounced() || report.filesChanged) {
        schedule.partitionsChanged(now, report.partitions);
      }
      followRecentPartitions(request, now);
    } else {
      return;
    }
    Priority priority = schedule.isEarly(now) ? Priority.FOLLOW_UP : Priority.ROUTINE;
    schedule.nextLookIn(now).ifPresent(in -> ask(in, new Request(Scope.whole(), priority)));
  }

  /**
   * Pipelines often add a partition first and write its files afterwards, with no further event.
   */
  private void followRecentPartitions(Request request, long now) {
    if (recent == null || schedule.coversNewPartitions()) {
      return;
    }
    Scope young = new Scope();
    for (String partition : request.scope.names()) {
      Long namedAt = recent.get(partition);
      if (namedAt != null && now - namedAt < LookSchedule.EARLY_PERIOD) {
        young.add(partition);
      }
    }
    if (!young.isEmpty() && slot(Lane.PARTITIONS).names() < MAX_FOLLOWED_PARTITIONS) {
      ask(LookSchedule.EARLY_INTERVAL, new Request(young, Priority.FOLLOW_UP));
    }
  }

  long notBefore() {
    return schedule.notBefore();
  }

  void namesChanged() {
    int before = names;
    names = slots.values().stream().mapToInt(Slot::names).sum();
    scheduler.namesChanged(names - before);
  }

  void slotFreed() {
    if (!any(slot -> slot.isBusy() || slot.hasPlans())) {
      scheduler.finished(this);
    }
  }

  boolean isBusy() {
    return any(Slot::isBusy);
  }

  /** Whether forgetting it loses only looks that the sweep makes up for. */
  boolean isOnlyWatched() {
    return !isBusy() && oldestEventAt() == Long.MAX_VALUE && !memory.doubts.exist();
  }

  long oldestEventAt() {
    return slots.values().stream().mapToLong(Slot::oldestEventAt).min().orElse(Long.MAX_VALUE);
  }

  private boolean any(Predicate<Slot> test) {
    return slots.values().stream().anyMatch(test);
  }

  void cancel() {
    memory.cancelled = true;
    slots.values().forEach(Slot::cancel);
    tools.totals.forget(memory.name);
  }
}
