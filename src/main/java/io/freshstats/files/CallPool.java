package io.freshstats.files;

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
import java.util.function.Predicate;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Runs file-system calls on a bounded number of threads, such that calls which hang cannot take
 * them all.
 *
 * <p>Calls come in groups, which take turns. Half of the threads are kept for tables that have no
 * call running, and a quarter for other file systems. A call without progress is failed and
 * interrupted. If it ignores that, it keeps its thread, and calls that would join it are refused.
 */
final class CallPool implements AutoCloseable {
  /** A call to a file system. */
  interface Call<T> {
    /** Runs {@code progress} whenever it has got something, to put off its timeout. */
    T run(Runnable progress) throws IOException;
  }

  /** Calls that are wanted together, on behalf of one table. */
  static final class Group {
    private final Object owner;
    private final Queue<Task<?>> queued = new ArrayDeque<>();

    Group(Object owner) {
      this.owner = owner;
    }
  }

  private static final int MAX_STUCK_PER_OWNER = 2;

  private final int threads;
  private final int threadsPerFileSystem;
  private final Duration timeout;
  private final ExecutorService executor;
  private final Set<Group> waiting = new LinkedHashSet<>();
  private final Set<Task<?>> running = new HashSet<>();
  private final Set<Task<?>> stuck = new HashSet<>();

  CallPool(String name, int threads, Duration timeout) {
    this.threads = threads;
    this.threadsPerFileSystem = threads - threads / 4;
    this.timeout = timeout;
    this.executor = Executors.newCachedThreadPool(Threads.named(name));
  }

  <T> CompletableFuture<T> submit(Group group, Path path, Call<T> call) {
    Task<T> task = new Task<>(group, path, call);
    synchronized (this) {
      if (!wouldJoinStuckCalls(task)) {
        group.queued.add(task);
        waiting.add(group);
        startThreads();
        return task.result;
      }
    }
    task.refuse();
    return task.result;
  }

  /** Cancels the calls of a group that have not started. */
  void cancel(Group group) {
    List<Task<?>> cancelled;
    synchronized (this) {
      cancelled = new ArrayList<>(group.queued);
      group.queued.clear();
      waiting.remove(group);
    }
    cancelled.forEach(task -> task.result.cancel(false));
  }

  /** Fails the calls that have made no progress for too long, and those that wait behind them. */
  void expire() {
    List<Task<?>> expired = new ArrayList<>();
    List<Task<?>> refused = new ArrayList<>();
    synchronized (this) {
      Set<Group> givenUp = new HashSet<>();
      for (Task<?> task : running) {
        if (Threads.now() - task.progressAt > timeout.toMillis() && stuck.add(task)) {
          expired.add(task);
          givenUp.add(task.group);
          task.interrupt();
        }
      }
      for (Group group : waiting) {
        Task<?> next = group.queued.element();
        if (givenUp.contains(group) || wouldJoinStuckCalls(next)) {
          refused.addAll(group.queued);
          group.queued.clear();
        }
      }
      waiting.removeIf(group -> group.queued.isEmpty());
    }
    expired.forEach(task -> task.fail("no answer for " + timeout.toMillis() + " ms"));
    refused.forEach(Task::refuse);
  }

  private boolean wouldJoinStuckCalls(Task<?> task) {
    return !stuck.isEmpty()
        && (stuck.size() >= threads
            || count(stuck, other -> other.path.equals(task.path)) > 0
            || count(stuck, other -> other.group.owner.equals(task.group.owner))
                >= MAX_STUCK_PER_OWNER
            || count(stuck, task::sharesFileSystem) >= threadsPerFileSystem);
  }

  private static long count(Set<Task<?>> tasks, Predicate<Task<?>> which) {
    return tasks.stream().filter(which).count();
  }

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

  private @Nullable Task<?> admitNext() {
    if (running.size() >= threads) {
      return null;
    }
    boolean spareThreads = running.size() < (threads + 1) / 2;
    for (Group group : waiting) {
      Task<?> task = group.queued.element();
      if (spareThreads
          || (!hasLiveCall(group.owner)
              && count(running, task::sharesFileSystem) < threadsPerFileSystem)) {
        return admit(task);
      }
    }
    return null;
  }

  private boolean hasLiveCall(Object owner) {
    return count(running, task -> task.group.owner.equals(owner) && !stuck.contains(task)) > 0;
  }

  private Task<?> admit(Task<?> task) {
    Group group = task.group;
    group.queued.remove();
    waiting.remove(group);
    if (!group.queued.isEmpty()) {
      waiting.add(group);
    }
    task.progressAt = Threads.now();
    running.add(task);
    return task;
  }

  private void release(Task<?> task) {
    running.remove(task);
    stuck.remove(task);
  }

  private void work(Task<?> first) {
    Task<?> task = first;
    while (task != null) {
      task.run();
      synchronized (this) {
        release(task);
        // An interrupt was meant for the call that has just ended.
        Thread.interrupted();
        task = admitNext();
        startThreads();
      }
    }
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }

  private static final class Task<T> {
    final Group group;
    final Path path;
    final CompletableFuture<T> result = new CompletableFuture<>();
    volatile long progressAt;
    private final String fileSystem;
    private final Call<T> call;
    private volatile @Nullable Thread thread;

    Task(Group group, Path path, Call<T> call) {
      this.group = group;
      this.path = path;
      this.fileSystem = path.toUri().getScheme() + "://" + path.toUri().getAuthority();
      this.call = call;
    }

    boolean sharesFileSystem(Task<?> other) {
      return fileSystem.equals(other.fileSystem);
    }

    void run() {
      thread = Thread.currentThread();
      try {
        result.complete(call.run(() -> progressAt = Threads.now()));
      } catch (Throwable failure) {
        result.completeExceptionally(failure);
      }
    }

    void interrupt() {
      Thread runner = thread;
      if (runner != null) {
        runner.interrupt();
      }
    }

    void refuse() {
      fail("not tried, because earlier calls hang");
    }

    void fail(String why) {
      result.completeExceptionally(new InterruptedIOException(path + ": " + why));
    }
  }
}
