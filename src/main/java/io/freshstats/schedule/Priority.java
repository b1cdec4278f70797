package io.freshstats.schedule;

/** The order in which tasks get a thread, the most urgent first. */
enum Priority {
  /** A client's call is waiting for the task. */
  WAITED(256, false),
  /** The task follows from an event or a read. */
  EVENT(256, false),
  /**
   * The task has failed before. Retries have their own places, so they cannot take those of others.
   */
  RETRY(16, true),
  SWEEP(16, true);

  /** How many tasks of one kind may be under way. Each holds pages of partitions in memory. */
  final int maxUnderWay;

  /** Whether the tasks are held to {@code hive.freshstats.sweep.rate}. */
  final boolean isRateLimited;

  Priority(int maxUnderWay, boolean isRateLimited) {
    this.maxUnderWay = maxUnderWay;
    this.isRateLimited = isRateLimited;
  }
}
