package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableList;
import java.util.List;

/** What an event says may have changed: a whole table, or some partitions of it. */
@AutoValue
public abstract class TableChange {
  public abstract TableName table();

  /** The partitions that were added, altered or dropped; none for the whole table. */
  public abstract ImmutableList<String> partitions();

  /** What the event says beyond the names. */
  public enum Kind {
    /** The table was created or altered. */
    DDL,
    /** It was altered in a way that cannot have changed its files, such as a comment. */
    METADATA,
    /** The job has published statistics of the very partitions and files that we last summed. */
    PUBLICATION,
    /** An alter has taken the size that we gave it, as Spark does after each write. */
    WRITE,
    /** A {@link #WRITE} that has taken a size of the broadcast guard's. */
    GUARDED_WRITE,
    /** Partitions with files were added to a table that was empty. */
    FIRST_FILES,
    /** Partitions with files were added to any other table. */
    NEW_FILES,
    OTHER
  }

  public abstract Kind kind();

  public static TableChange of(TableName table, List<String> partitions) {
    return new AutoValue_TableChange(table, ImmutableList.copyOf(partitions), Kind.OTHER);
  }

  /** A table that was created or altered, as the client left it. */
  public static TableChange ofDdl(StoredTable table) {
    StatsParameters stored = table.target().statistics();
    boolean guarded = stored.plannedSize().orElse(0) > table.lastMeasuredSize();
    Kind kind = !stored.lostSparkSize() ? Kind.DDL : guarded ? Kind.GUARDED_WRITE : Kind.WRITE;
    return new AutoValue_TableChange(table.name(), ImmutableList.of(), kind);
  }

  public static TableChange ofWrite(TableName table) {
    return new AutoValue_TableChange(table, ImmutableList.of(), Kind.WRITE);
  }

  public static TableChange ofPublication(TableName table) {
    return new AutoValue_TableChange(table, ImmutableList.of(), Kind.PUBLICATION);
  }

  public static TableChange ofMetadata(TableName table) {
    return new AutoValue_TableChange(table, ImmutableList.of(), Kind.METADATA);
  }

  /**
   * Whether it is about particular files, as a reload or a partition's event is and an alter is
   * not.
   */
  public boolean namesFiles() {
    return kind() == Kind.OTHER || !partitions().isEmpty();
  }

  /** Whether it is the alter with which Spark ends a write. */
  public boolean endsWrite() {
    return kind() == Kind.WRITE || kind() == Kind.GUARDED_WRITE;
  }

  public static TableChange ofNewFiles(StoredTable table, List<String> partitions) {
    boolean wasEmpty =
        table.target().statistics().recorded().filter(it -> it.size() == 0).isPresent();
    return new AutoValue_TableChange(
        table.name(),
        ImmutableList.copyOf(partitions),
        wasEmpty ? Kind.FIRST_FILES : Kind.NEW_FILES);
  }
}
