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

  /** Whether the client's call should return only once the statistics are stored. */
  public abstract boolean awaited();

  /** Whether the table now lacks the size that we gave it, as after each write by Spark. */
  public abstract boolean lostSparkSize();

  /** A change that no client waits for. */
  public static TableChange of(TableName table, List<String> partitions) {
    return new AutoValue_TableChange(table, ImmutableList.copyOf(partitions), false, false);
  }

  /** A table that was created or altered, as the client left it. */
  public static TableChange ofDdl(StoredTable table) {
    boolean lostSparkSize = table.target().statistics().lostSparkSize();
    return new AutoValue_TableChange(table.name(), ImmutableList.of(), true, lostSparkSize);
  }

  /**
   * An empty table has no size, so Spark will not end the write of its first files with an alter.
   */
  public static TableChange ofNewPartitions(
      StoredTable table, List<String> partitions, boolean haveFiles) {
    boolean wasEmpty =
        table
            .target()
            .statistics()
            .fingerprint()
            .filter(it -> it.measurement().size() == 0)
            .isPresent();
    return new AutoValue_TableChange(
        table.name(), ImmutableList.copyOf(partitions), haveFiles && wasEmpty, false);
  }

  public boolean isWholeTable() {
    return partitions().isEmpty();
  }
}
