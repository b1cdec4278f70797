package io.freshstats.stats;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;

/** Why work on a table is wanted. The DEBUG log names the cause of each task. */
public enum Cause {
  /** An event has named partitions, or has said that the table has new files. */
  NEW_FILES,
  /** The table was created, or altered in a way that may have changed its files. */
  DDL,
  /** Spark has ended a write. Spark does not say which partitions it has written to. */
  WRITE,
  /** The table was renamed, so our column statistics must get the new name too. */
  RENAME,
  /** Spark's ANALYZE has stored statistics, which must be compared with the files. */
  ANALYSIS,
  /**
   * Our job has published column statistics of exactly the files that we last measured, or has
   * changed only its note.
   */
  PUBLICATION,
  /** The table was altered in a way that cannot have changed its files, such as by a comment. */
  METADATA,
  /** A client has read a small table, which must be checked against its files. */
  READ,
  /** A client has read other statistics than we last saw, so its copy may be outdated. */
  OUTDATED_COPY,
  /** A check has found other files than the fingerprints record. */
  DIFFERENCE,
  /** A check has found no files where there were some, or statistics that need another look. */
  SUSPICION,
  /** The table's total cannot be stored until some partitions, or all, have been listed. */
  INCOMPLETE_TOTAL,
  /** Files must be read that a listing did not wait for. */
  COUNT,
  /** A large table has had an event, and a pipeline may write its files only afterwards. */
  FOLLOW_UP,
  /** An earlier task has left a question open, such as whether another engine's statistics stay. */
  REVISIT,
  SWEEP;

  private static final ImmutableSet<Cause> EVENTS =
      Sets.immutableEnumSet(NEW_FILES, DDL, WRITE, RENAME, ANALYSIS, PUBLICATION, METADATA);
  private static final ImmutableSet<Cause> KNOWN_CHANGES =
      Sets.immutableEnumSet(NEW_FILES, DDL, WRITE, RENAME, DIFFERENCE, INCOMPLETE_TOTAL);
  private static final ImmutableSet<Cause> BACKGROUND =
      Sets.immutableEnumSet(METADATA, COUNT, FOLLOW_UP, REVISIT, SWEEP);

  /** Whether the cause is a client's call that changed something in the metastore. */
  public boolean isEvent() {
    return EVENTS.contains(this);
  }

  /** Whether the table's stored size must be taken for outdated until the work is done. */
  public boolean isKnownChange() {
    return KNOWN_CHANGES.contains(this);
  }

  /** Whether a client that wants the table's current statistics waits for such work. */
  public boolean isAwaited() {
    return !BACKGROUND.contains(this);
  }
}
