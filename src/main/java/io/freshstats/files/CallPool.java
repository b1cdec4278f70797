package io.freshstats.files;

import io.freshstats.support.HangingFileSystems;
import io.freshstats.support.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Runs file-system calls on a bounded number of threads, and gives up those that hang.
 *
 * <p>Calls come in groups, which take turns as far as {@link ThreadQuotas} allows. A call that
 * makes no progress is failed and interrupted. If it ignores the interrupt it is <em>stuck</em>,
 * and keeps its thread. A call is refused if it would get stuck in the same way, or if {@link
 * HangingFileSystems} expects it to time out.
 */
final class CallPool implements AutoCloseable {
  /** A call to a file system. */
  interface Call<T> {
    T run(Progress progress) throws IOException;
  }

  /** Calls that are wanted together, on behalf of one table. */
  static final class Group {
    private final Object owner;
    private final Queue<Task<?>> queued = new ArrayDeque<>();

    /** Whether further calls are refused. */
    private volatile boolean closed;

    /** Whether the calls that are under way should stop too. */
    private volatile boolean abandoned;

    Group(Object owner) {
      this.owner = owner;
    }
  }

  /**
   * A call that heeds its interrupt ends within this time. One that ends later has had an answer.
   */
  private static final long INTERRUPT_MILLIS = 1000;

  private final ThreadQuotas threads;
  private final HangingFileSystems fileSystems;
  private final Duration timeout;
  private final ExecutorService executor;
  private final Set<Group> waiting = new LinkedHashSet<>();
  private final Set<Task<?>> running = new HashSet<>();

  CallPool(String name, int threads, Duration timeout, ConnectionQuota connections) {
    this.threads = new ThreadQuotas(threads, connections);
    // Probes are rare, because each can get stuck and cost a thread.
    this.fileSystems = new HangingFileSystems(timeout.toMillis() / 2);
    this.timeout = timeout;
    this.executor = Executors.newCachedThreadPool(Threads.named(name));
  }

  /** Queues a call. It is refused at once if its group is closed, or if it would only hang. */
  <T> CompletableFuture<T> submit(Group group, Path path, Call<T> call) {
    Task<T> task = new Task<>(group, path, call);
    synchronized (this) {
      if (!group.closed && !isFutile(task)) {
        group.queued.add(task);
        waiting.add(group);
        startThreads();
        return task.result;
      }
    }
    task.refuse();
    return task.result;
  }

  /** Cancels the calls of a group that have not started, and any that are submitted later. */
  void cancel(Group group) {
    List<Task<?>> cancelled;
    synchronized (this) {
      group.closed = true;
      cancelled = new ArrayList<>(group.queued);
      group.queued.clear();
      waiting.remove(group);
    }
    cancelled.forEach(task -> task.result.cancel(false));
  }

  /**
   * Calls off all that a group has or will have. Calls under way stop at their next progress: an
   * interrupt could close a connection that they share with the metastore.
   */
  void abandon(Group group) {
    group.abandoned = true;
    cancel(group);
  }

  /** Fails the calls that have made no progress for too long, and those that wait behind them. */
  void expire() {
    List<Task<?>> expired = new ArrayList<>();
    List<Task<?>> refused = new ArrayList<>();
    synchronized (this) {
      long now = Threads.now();
      Set<Group> givenUp = new HashSet<>();
      for (Task<?> task : running) {
        if (!task.stuck && now - task.progressAt > timeout.toMillis()) {
          giveUp(task, now);
          expired.add(task);
          givenUp.add(task.group);
        }
      }
      for (Group group : waiting) {
        while (!group.queued.isEmpty()
            && (givenUp.contains(group) || isFutile(group.queued.element()))) {
          refused.add(group.queued.remove());
        }
      }
      waiting.removeIf(group -> group.queued.isEmpty());
      startThreads();
    }
    expired.forEach(task -> task.fail("no answer for " + timeout.toMillis() + " ms"));
    refused.forEach(Task::refuse);
  }

  /** Interrupts a call that has timed out, and counts it as stuck until it returns. */
  private void giveUp(Task<?> task, long now) {
    task.stuck = true;
    task.givenUpAt = now;
    task.interrupt();
    threads.gotStuck(task.group.owner, task.fileSystem, task.location);
    fileSystems.wasLate(task.group.owner, task.location, task.progressAt, now);
  }

  /**
   * Whether a call would only hang as earlier ones have. Now and then one call is let through as a
   * probe, to find out whether the file system is back.
   */
  private boolean isFutile(Task<?> task) {
    if (threads.wouldJoinStuckCalls(task.group.owner, task.fileSystem, task.location)) {
      return true;
    }
    if (task.probe || !fileSystems.hangs(task.location)) {
      return false;
    }
    task.probe = fileSystems.admits(task.group.owner, task.location, Threads.now());
    return !task.probe;
  }

  /** Starts a thread for each waiting call that may have one now. */
  private void startThreads() {
    for (Task<?> task = admitNext(); task != null; task = admitNext()) {
      Task<?> first = task;
      try {
        executor.execute(() -> work(first));
      } catch (RuntimeException | OutOfMemoryError noThread) {
        release(first);
        first.result.completeExceptionally(noThread);
        return;
      }
    }
  }

  /** Takes the first waiting call that the quotas allow to run, or returns null. */
  private @Nullable Task<?> admitNext() {
    for (Group group : waiting) {
      Task<?> task = group.queued.element();
      if (threads.admits(group.owner, task.fileSystem)) {
        return admit(task);
      }
    }
    return null;
  }

  /** Marks a call as running, and sends its group to the back of the line. */
  private Task<?> admit(Task<?> task) {
    Group group = task.group;
    group.queued.remove();
    waiting.remove(group);
    if (!group.queued.isEmpty()) {
      waiting.add(group);
    }
    task.progressAt = Threads.now();
    running.add(task);
    threads.started(group.owner, task.fileSystem);
    return task;
  }

  private void release(Task<?> task) {
    running.remove(task);
    threads.ended(task.group.owner, task.fileSystem, task.location, task.stuck);
  }

  /** Runs one call after another on this thread, until none may run. */
  private void work(Task<?> first) {
    Task<?> task = first;
    while (task != null) {
      run(task);
      synchronized (this) {
        release(task);
        // An interrupt was meant for the call that has just ended.
        Thread.interrupted();
        task = admitNext();
        startThreads();
      }
    }
  }

  private <T> void run(Task<T> task) {
    task.thread = Thread.currentThread();
    try {
      T value = task.call.run(task);
      noteEnd(task, /* timedOut= */ false);
      task.result.complete(value);
    } catch (Throwable failure) {
      noteEnd(task, failure instanceof InterruptedIOException);
      task.result.completeExceptionally(failure);
    }
  }

  /**
   * Records whether the file system has answered a call or let it time out. This runs before the
   * caller hears of the end, so that the caller's next call is not refused.
   */
  private synchronized void noteEnd(Task<?> task, boolean timedOut) {
    long now = Threads.now();
    if (task.stuck ? now - task.givenUpAt > INTERRUPT_MILLIS : !timedOut) {
      fileSystems.answered(task.location, now);
    } else if (!task.stuck && !task.group.abandoned) {
      // The file system's client has a shorter timeout than ours.
      fileSystems.wasLate(task.group.owner, task.location, task.progressAt, now);
    }
  }

  @Override
  public void close() {
    List<Group> groups;
    synchronized (this) {
      executor.shutdownNow();
      groups = new ArrayList<>(waiting);
    }
    groups.forEach(this::abandon);
  }

  private static final class Task<T> implements Progress {
    final Group group;
    final String location;
    final String fileSystem;
    final Call<T> call;
    final CompletableFuture<T> result = new CompletableFuture<>();
    volatile @Nullable Thread thread;
    volatile long progressAt;
    volatile boolean stuck;
    long givenUpAt;
    boolean probe;

    Task(Group group, Path path, Call<T> call) {
      this.group = group;
      this.location = path.toString();
      this.fileSystem = HangingFileSystems.fileSystemOf(location);
      this.call = call;
    }

    @Override
    public void report() throws InterruptedIOException {
      if (stuck || group.abandoned) {
        throw new InterruptedIOException(location + ": the call was given up");
      }
      progressAt = Threads.now();
    }

    void interrupt() {
      Thread runner = thread;
      if (runner != null) {
        runner.interrupt();
      }
    }

    void refuse() {
      if (group.closed) {
        result.cancel(false);
      } else {
        fail("not tried, because earlier calls hang");
      }
    }

    void fail(String why) {
      result.completeExceptionally(new InterruptedIOException(location + ": " + why));
    }
  }
}
