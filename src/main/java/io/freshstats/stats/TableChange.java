package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableList;
import java.util.List;

/** What an event says may have changed: a whole table, or some partitions of it. */
@AutoValue
public abstract class TableChange {
  /** An event about the whole table. */
  public static TableChange of(TableName table, Cause cause) {
    return new AutoValue_TableChange(table, ImmutableList.of(), cause);
  }

  /** An event about the files of these partitions, or of the whole table if none is named. */
  public static TableChange ofFiles(TableName table, List<String> partitions) {
    return new AutoValue_TableChange(table, ImmutableList.copyOf(partitions), Cause.NEW_FILES);
  }

  public abstract TableName table();

  /** The partitions that were added, altered or dropped; none for the whole table. */
  public abstract ImmutableList<String> partitions();

  public abstract Cause cause();
}
