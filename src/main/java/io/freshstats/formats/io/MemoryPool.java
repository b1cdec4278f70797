package io.freshstats.formats.io;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Limits the heap that the large buffers of all readers take together. A reader reserves bytes
 * before it allocates them, and waits if they are not free. Thread-safe.
 *
 * <p>A reader that holds nothing yet waits in order of arrival. A reader that already holds bytes
 * may need more, for example because a file's second zstd frame has a larger window than its first.
 * If all such readers waited, they could wait for each other for ever. So one of them at a time may
 * exceed the capacity, and that reader never waits. The bytes in use therefore stay below the
 * capacity plus what one reader needs.
 *
 * <p>The pool's monitor guards all of its state, including that of its reservations.
 */
final class MemoryPool {
  /** Called regularly while a reader waits. Throws to end the wait. */
  interface WaitListener {
    void stillWaiting() throws IOException;
  }

  private static final long MIN_CAPACITY_BYTES = 32 << 20;

  /** The pool of this JVM, which has an eighth of the heap. */
  static final MemoryPool SHARED =
      new MemoryPool(
          Math.max(MIN_CAPACITY_BYTES, Runtime.getRuntime().maxMemory() / 8),
          Duration.ofMinutes(2));

  /** Half of the shortest timeout that can be set for a file-system call. */
  private static final Duration LISTENER_INTERVAL = Duration.ofMillis(50);

  private final long capacity;
  private final Duration maxWait;
  private final Queue<Reservation> waitingForFirstBytes = new ArrayDeque<>();
  private long used;

  /** The one reservation that may grow past the capacity. Null while the capacity is kept. */
  private @Nullable Reservation overCapacity;

  /**
   * Creates an empty pool.
   *
   * @param maxWait the longest wait, which keeps a reader that hangs with bytes reserved from
   *     blocking other threads for ever
   */
  MemoryPool(long capacity, Duration maxWait) {
    this.capacity = capacity;
    this.maxWait = maxWait;
  }

  Reservation newReservation() {
    return new Reservation();
  }

  synchronized long usedBytes() {
    return used;
  }

  /** Adds bytes to a reservation, or waits a short time and returns false. */
  private synchronized boolean growOrPause(Reservation reservation, long bytes)
      throws InterruptedException {
    if (tryGrow(reservation, bytes)) {
      return true;
    }
    NANOSECONDS.timedWait(this, LISTENER_INTERVAL.toNanos());
    return false;
  }

  private synchronized boolean tryGrow(Reservation reservation, long bytes) {
    boolean fits = used + bytes <= capacity;
    if (reservation.bytes == 0) {
      if (!waitingForFirstBytes.contains(reservation)) {
        waitingForFirstBytes.add(reservation);
      }
      // A request for more than the capacity is granted once the pool is empty.
      if (waitingForFirstBytes.peek() != reservation || (!fits && used > 0)) {
        return false;
      }
      leaveQueue(reservation);
    }
    if (!fits) {
      if (overCapacity != null && overCapacity != reservation) {
        return false;
      }
      overCapacity = reservation;
    }
    used += bytes;
    reservation.bytes += bytes;
    return true;
  }

  private synchronized void leaveQueue(Reservation reservation) {
    if (waitingForFirstBytes.remove(reservation)) {
      notifyAll();
    }
  }

  private synchronized void release(Reservation reservation) {
    used -= reservation.bytes;
    reservation.bytes = 0;
    if (used <= capacity) {
      overCapacity = null;
    }
    notifyAll();
  }

  /** The bytes that one reader holds. Closing the reservation returns them to the pool. */
  final class Reservation implements AutoCloseable {
    private long bytes;

    private Reservation() {}

    /**
     * Reserves further bytes, and waits until the pool has them.
     *
     * @throws InterruptedIOException if the thread is interrupted
     * @throws IOException if the wait takes too long, or the listener ends it
     */
    void grow(long moreBytes, WaitListener listener) throws IOException {
      long start = System.nanoTime();
      try {
        while (!growOrPause(this, moreBytes)) {
          listener.stillWaiting();
          if (System.nanoTime() - start > maxWait.toNanos()) {
            throw new IOException(
                "other files have held the memory for large buffers for "
                    + NANOSECONDS.toSeconds(maxWait.toNanos())
                    + " s; a larger heap lets more files be read at once");
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("interrupted while waiting for memory");
      } finally {
        leaveQueue(this);
      }
    }

    @Override
    public void close() {
      release(this);
    }
  }
}
