package io.freshstats.refresh;

import io.freshstats.stats.TableName;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What the refreshes of one table know in common. Its monitor lets one sum at a time. */
final class TableMemory {
  final TableName name;
  final Doubts doubts;

  /** Null until the table's directory has been probed. */
  volatile @Nullable Boolean streamingSink;

  /** The table was dropped or renamed, so refreshes under way should stop. */
  volatile boolean cancelled;

  /** An alter of the table has not been looked into yet. */
  volatile boolean lookOwed;

  /** Counts its alters, so that a refresh can tell whether one came after its start. */
  final AtomicInteger alters = new AtomicInteger();

  /** Since when locations of it have been missing without an event; -1 if none is. */
  volatile long missingSince = -1;

  /** Reading all of its partitions' fingerprints again is put off until then. */
  long nextReloadAt;

  TableMemory(TableName name, Doubts doubts) {
    this.name = name;
    this.doubts = doubts;
  }
}
