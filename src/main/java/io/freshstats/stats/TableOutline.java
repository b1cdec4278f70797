package io.freshstats.stats;

/** Just enough of a table to decide when the sweep should come to it. */
public final class TableOutline {
  private final long id;
  private final TableName name;
  private final long partitions;
  private final long storedSize;

  public TableOutline(long id, TableName name, long partitions, long storedSize) {
    this.id = id;
    this.name = name;
    this.partitions = partitions;
    this.storedSize = storedSize;
  }

  public long id() {
    return id;
  }

  public TableName name() {
    return name;
  }

  public long partitions() {
    return partitions;
  }

  /** Its {@code totalSize}, however stale; 0 if it has none. */
  public long storedSize() {
    return storedSize;
  }
}
