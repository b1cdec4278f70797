package io.freshstats.refresh;

/** What a refresh learned and left undone, from which the table's next work is planned. */
final class Report {
  /** Could not be listed. */
  final Scope failed = new Scope();

  /** Gave way to other writers too often. */
  final Scope conflicted = new Scope();

  /** Have statistics that the files contradict, and that are left to their engine for now. */
  final Scope disputed = new Scope();

  /** When the first of those is to be settled. */
  long disputeEndsInMillis = Long.MAX_VALUE;

  /** Have a size, and a count or decoded size that takes longer. */
  final Scope uncounted = new Scope();

  /** Have a file that could not be read this time. */
  final Scope unread = new Scope();

  /** Were not asked for, but the total needs a look at them. */
  final Scope missing = new Scope();

  /** The whole table needs another refresh, even if this was one. */
  boolean wholeTableDue;

  /** How soon the total should be tried again, if it should. */
  long totalDueInMillis = -1;

  /** The table is gone or skipped. */
  boolean nothingToWatch;

  boolean filesChanged;

  /** The latest sign of activity in the files or the catalog, in milliseconds since 1970. */
  long lastActivity;

  /** The table has a place for files, and none in it. */
  boolean empty;

  /** It has its first files, and Spark's sessions may have cached it without statistics. */
  boolean gotFirstFiles;

  int partitions;
  int partitionsDone;

  /** Time spent writing and counting, which the next look at the same files will not spend. */
  long oneOffMillis;
}
