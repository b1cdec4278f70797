package io.freshstats.files;

import java.util.concurrent.Semaphore;

/**
 * Counts the entries that one piece of work keeps in memory from its listings, against a limit that
 * all work shares. Closing it gives them all back.
 */
final class Allowance implements AutoCloseable {
  /** Lets no entry be held. */
  static final Allowance KEEP_NO_FILES = new Allowance(new Semaphore(0));

  private final Semaphore shared;
  private int held;
  private boolean closed;

  Allowance(Semaphore shared) {
    this.shared = shared;
  }

  /** Reserves room for more entries, and returns false if there is none. */
  synchronized boolean take(int entries) {
    boolean granted = !closed && shared.tryAcquire(entries);
    held += granted ? entries : 0;
    return granted;
  }

  synchronized void giveBack(int entries) {
    int returned = Math.min(entries, held);
    held -= returned;
    shared.release(returned);
  }

  @Override
  public synchronized void close() {
    closed = true;
    giveBack(held);
  }
}
