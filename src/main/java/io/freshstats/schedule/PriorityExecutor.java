package io.freshstats.schedule;

import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SetMultimap;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.support.Clock;
import io.freshstats.support.RateLimiter;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the steps of tasks on a few threads: by priority, and within a priority in the order in
 * which they became ready. So tables take turns page by page.
 *
 * <p>A task needs a <em>place</em> before its first step, and keeps it until it ends. Each pair of
 * a priority and a kind of task has a limited number of places, which bounds the memory in use.
 */
final class PriorityExecutor {
  /** Counts hold whole listings in memory, so they get fewer places than other tasks. */
  private static final int MAX_COUNTS_UNDER_WAY = 4;

  /** The places of one priority and kind, and the tasks that wait for one. */
  private static final class Places {
    final Set<Ticket> taken = new HashSet<>();
    final Set<Ticket> waiting = new LinkedHashSet<>();
    final int limit;

    Places(int limit) {
      this.limit = limit;
    }
  }

  /** One task's claim on the threads. */
  static final class Ticket {
    private final RefreshKind kind;
    private final Queue<Runnable> steps = new ArrayDeque<>(2);
    private Priority priority;
    private Places places;

    private Ticket(RefreshKind kind, Priority priority, Places places, Runnable firstStep) {
      this.kind = kind;
      this.priority = priority;
      this.places = places;
      this.steps.add(firstStep);
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(PriorityExecutor.class);

  private final Clock clock;
  private final Executor threads;
  private final RateLimiter listingRate;

  @GuardedBy("this")
  private final Map<List<Enum<?>>, Places> placesByPriorityAndKind = new HashMap<>();

  /** The tasks whose next step could run now, by priority. */
  @GuardedBy("this")
  private final SetMultimap<Priority, Ticket> ready =
      MultimapBuilder.enumKeys(Priority.class).linkedHashSetValues().build();

  @GuardedBy("this")
  private int idleThreads;

  @GuardedBy("this")
  private Clock.Alarm rateAlarm = () -> {};

  PriorityExecutor(Clock clock, Executor threads, int parallelism, int locationsPerSecond) {
    this.clock = clock;
    this.threads = threads;
    this.idleThreads = parallelism;
    this.listingRate = new RateLimiter(clock, locationsPerSecond, Duration.ofMillis(100));
  }

  /** Hands in a task, whose first step runs once the task has a place. */
  synchronized Ticket submit(RefreshKind kind, Priority priority, Runnable firstStep) {
    Ticket ticket = new Ticket(kind, priority, placesOf(priority, kind), firstStep);
    ticket.places.waiting.add(ticket);
    giveOutPlaces(ticket.places);
    return ticket;
  }

  /** Hands in a further step of a task that has a place. */
  synchronized void execute(Ticket ticket, Runnable step) {
    ticket.steps.add(step);
    ready.put(ticket.priority, ticket);
    startSteps();
  }

  /** Raises a task's priority, unless it is that high already. */
  synchronized void promote(Ticket ticket, Priority priority) {
    if (priority.compareTo(ticket.priority) >= 0) {
      return;
    }
    if (ready.remove(ticket.priority, ticket)) {
      ready.put(priority, ticket);
    } else if (ticket.places.waiting.remove(ticket)) {
      ticket.places = placesOf(priority, ticket.kind);
      ticket.places.waiting.add(ticket);
    }
    ticket.priority = priority;
    giveOutPlaces(ticket.places);
  }

  /**
   * Counts locations that a task lists against the sweep's rate, if the task is held to that rate.
   */
  synchronized void chargeListing(Ticket ticket, int locations) {
    if (ticket.priority.isRateLimited) {
      listingRate.charge(locations);
    }
  }

  /**
   * Frees the place of a task that has ended or is cancelled, and drops any step that it has
   * waiting.
   */
  synchronized void release(Ticket ticket) {
    ready.remove(ticket.priority, ticket);
    ticket.places.waiting.remove(ticket);
    ticket.places.taken.remove(ticket);
    giveOutPlaces(ticket.places);
  }

  @GuardedBy("this")
  private Places placesOf(Priority priority, RefreshKind kind) {
    // A check needs no limit here, because the budget of requests bounds the checks.
    int limit =
        kind == RefreshKind.CHECK
            ? Integer.MAX_VALUE
            : kind == RefreshKind.COUNTS ? MAX_COUNTS_UNDER_WAY : priority.maxUnderWay;
    return placesByPriorityAndKind.computeIfAbsent(
        Arrays.asList(priority, kind), unused -> new Places(limit));
  }

  /** Gives free places to the tasks that have waited longest, and starts what can run. */
  @GuardedBy("this")
  private void giveOutPlaces(Places places) {
    while (!places.waiting.isEmpty() && places.taken.size() < places.limit) {
      Ticket ticket = places.waiting.iterator().next();
      places.waiting.remove(ticket);
      places.taken.add(ticket);
      ready.put(ticket.priority, ticket);
    }
    startSteps();
  }

  /**
   * Gives each idle thread the most urgent step. An alarm comes back for steps that the rate
   * delays.
   */
  private synchronized void startSteps() {
    while (idleThreads > 0 && !ready.isEmpty()) {
      Ticket ticket = ready.values().iterator().next();
      long pause = ticket.priority.isRateLimited ? listingRate.millisUntilRepaid() : 0;
      if (pause > 0) {
        rateAlarm.cancel();
        rateAlarm = clock.schedule(pause, this::startSteps);
        return;
      }
      ready.remove(ticket.priority, ticket);
      idleThreads--;
      Runnable step = ticket.steps.remove();
      if (!ticket.steps.isEmpty()) {
        ready.put(ticket.priority, ticket);
      }
      threads.execute(() -> runStep(step));
    }
  }

  /** Runs a step without the lock, and then offers the thread to the next step. */
  private void runStep(Runnable step) {
    try {
      step.run();
    } catch (Throwable bug) {
      LOG.error("A FreshStats worker failed between two steps, and goes on", bug);
    }
    synchronized (this) {
      idleThreads++;
      startSteps();
    }
  }
}
