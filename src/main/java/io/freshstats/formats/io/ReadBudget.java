package io.freshstats.formats.io;

import java.io.IOException;

/**
 * Accounts for the heap and the processor time that one read of one file takes. Closing the budget
 * releases all the heap that the read has reserved. Used by one thread.
 */
@SuppressWarnings("EnumOrdinal") // Private arrays avoid boxing for each record that is counted.
public final class ReadBudget implements AutoCloseable {
  /** What holds large buffers. A read has at most one of each in use at a time. */
  public enum Holder {
    DECOMPRESSOR,
    PARSER
  }

  /** A read whose buffers stay within this size takes nothing from the pool, and never waits. */
  private static final long UNPOOLED_BYTES = 1 << 20;

  private final WatchedSource source;
  private final MemoryPool.Reservation reservation;
  private final long[] bytesByHolder = new long[Holder.values().length];
  private final long[] workDone = new long[Work.values().length];
  private long neededBytes;
  private long reservedBytes;

  public ReadBudget(WatchedSource source) {
    this(source, MemoryPool.SHARED);
  }

  ReadBudget(WatchedSource source, MemoryPool pool) {
    this.source = source;
    this.reservation = pool.newReservation();
  }

  /**
   * Reserves heap for buffers that are about to be allocated, and waits until it is free.
   *
   * @param bytes the size of all the holder's buffers. Only the largest request of each holder
   *     counts, so decompressors that follow each other share one reservation.
   * @throws IOException if the wait was interrupted or took too long. The source records this as
   *     its own failure, so that the file is not taken for a damaged one.
   */
  public void reserve(Holder holder, long bytes) throws IOException {
    long growth = bytes - bytesByHolder[holder.ordinal()];
    if (growth <= 0) {
      return;
    }
    long needed = neededBytes + growth;
    if (needed > UNPOOLED_BYTES) {
      source.watch(
          () -> {
            reservation.grow(needed - reservedBytes, source::keepAlive);
            return needed;
          });
      reservedBytes = needed;
    }
    neededBytes = needed;
    bytesByHolder[holder.ordinal()] = bytes;
  }

  /** Adds work to the file's total, and refuses the file if the total is past its limit. */
  public void spend(Work work, long amount) throws UncountableException {
    workDone[work.ordinal()] += amount;
    work.check(workDone[work.ordinal()], source.streamedBytes());
  }

  @Override
  public void close() {
    if (reservedBytes > 0) {
      reservation.close();
    }
  }
}
