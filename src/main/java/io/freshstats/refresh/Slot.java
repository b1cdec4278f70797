package io.freshstats.refresh;

import io.freshstats.support.Threads;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One lane of one table. It runs one refresh at a time, and merges all that is asked meanwhile into
 * one request for now and one for later. That is what bounds the queue.
 *
 * <p>Guarded by the scheduler's lock, which the calls from workers and the timer take themselves.
 */
final class Slot implements Workers.Job {
  /** A look whose pace says that it will overrun the wait by this factor is not waited for. */
  private static final int HOPELESS = 3;

  /**
   * A refresh asks about as much of the database for fifty partitions as for one. So while a client
   * adds them one by one, they are left to gather for this long.
   */
  private static final long PARTITION_SPACING_MILLIS = 200;

  private final Object lock;
  private final Tools tools;
  private final TableWork work;
  private final Lane lane;

  private @Nullable Request due;
  private @Nullable Request deferred;
  private long deferredUntil;
  private @Nullable Future<?> alarm;
  private Workers.@Nullable Ticket ticket;
  private @Nullable Request running;
  private @Nullable Refresh refresh;
  private long runningSince = -PARTITION_SPACING_MILLIS;
  private long failingSince = -1;

  Slot(Object lock, Tools tools, TableWork work, Lane lane) {
    this.lock = lock;
    this.tools = tools;
    this.work = work;
    this.lane = lane;
  }

  void ask(Request request) {
    due = Request.merge(due, request);
    if (ticket != null) {
      // Even a refresh that has already started must end before this request can.
      tools.workers.promote(ticket, request.priority());
    }
    update();
  }

  void askIn(long millis, Request request) {
    if (millis <= 0) {
      ask(request);
      return;
    }
    long until = Threads.now() + millis;
    deferredUntil = deferred == null ? until : Math.min(deferredUntil, until);
    deferred = Request.merge(deferred, request);
    update();
  }

  /** Hands in what is due, or sets the alarm for when something will be. */
  private void update() {
    if (alarm != null) {
      alarm.cancel(false);
      alarm = null;
    }
    long now = Threads.now();
    if (deferred != null && deferredUntil <= now) {
      due = Request.merge(due, deferred);
      deferred = null;
    }
    work.namesChanged();
    if (ticket != null || (due == null && deferred == null)) {
      return;
    }
    long notBefore = notBefore(now);
    if (due != null && notBefore <= now) {
      ticket = tools.workers.submit(this, due.priority());
    } else {
      long wakeAt = due != null ? notBefore : deferredUntil;
      alarm = tools.timer.schedule(this::wake, wakeAt - now, TimeUnit.MILLISECONDS);
    }
  }

  private long notBefore(long now) {
    if (lane == Lane.PARTITIONS) {
      boolean waited = due != null && due.priority() == Priority.WAITED;
      return waited ? now : runningSince + PARTITION_SPACING_MILLIS;
    }
    return lane == Lane.TABLE ? work.notBefore() : now;
  }

  private void wake() {
    synchronized (lock) {
      update();
    }
  }

  @Override
  public Step begin() throws Exception {
    Refresh started;
    synchronized (lock) {
      if (due == null) {
        return Step.DONE;
      }
      if (lane == Lane.TABLE && deferred != null) {
        // This look does all that the planned one would.
        due = Request.merge(due, deferred);
        deferred = null;
      }
      running = due;
      due = null;
      runningSince = Threads.now();
      started = new Refresh(tools, work.memory, lane, running);
      refresh = started;
      work.namesChanged();
    }
    return started.begin();
  }

  @Override
  public void progressed(long busyMillis) {
    synchronized (lock) {
      if (refresh == null || running == null || refresh.report.partitionsDone == 0) {
        return;
      }
      long expected = busyMillis * refresh.report.partitions / refresh.report.partitionsDone;
      if (running.priority() == Priority.WAITED
          && expected > HOPELESS * tools.settings.waitLimit().toMillis()) {
        running.releaseWaiters(false);
      }
    }
  }

  @Override
  public void ended(long busyMillis, @Nullable Throwable failure) {
    synchronized (lock) {
      Request request = running;
      Refresh ended = refresh;
      running = null;
      refresh = null;
      try {
        if (request != null && ended != null) {
          ended.close();
          request.releaseWaiters(failure == null);
          work.ended(lane, request, ended.report, busyMillis, failure);
        }
      } finally {
        ticket = null;
        update();
        work.slotFreed();
      }
    }
  }

  /** The pause before another try, which is a quarter of the time that it has been failing for. */
  long backOff() {
    long now = Threads.now();
    failingSince = failingSince < 0 ? now : failingSince;
    long pause = Math.max(1000, (now - failingSince) / 4);
    return Math.min(pause, Math.max(1000, tools.settings.sweepPeriod().toMillis()));
  }

  void succeeded() {
    failingSince = -1;
  }

  /** How long the refresh under way has taken so far; -1 if there is none. */
  long runningFor() {
    return running == null ? -1 : Threads.now() - runningSince;
  }

  /** Whether work is under way or waits for nothing but its turn. */
  boolean isBusy() {
    return ticket != null || due != null;
  }

  boolean hasDue() {
    return due != null;
  }

  boolean hasPlans() {
    return deferred != null;
  }

  /** When the oldest event came that has not been dealt with; the end of time if there is none. */
  long oldestEventAt() {
    return Stream.of(running, due, deferred)
        .mapToLong(request -> request == null ? Long.MAX_VALUE : request.announcedAt())
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** How many names of partitions it holds. */
  int names() {
    return (due == null ? 0 : due.scope.names().size())
        + (deferred == null ? 0 : deferred.scope.names().size());
  }

  void cancel() {
    for (Request request : new Request[] {running, due, deferred}) {
      if (request != null) {
        request.releaseWaiters(false);
      }
    }
    due = null;
    deferred = null;
    update();
  }
}
