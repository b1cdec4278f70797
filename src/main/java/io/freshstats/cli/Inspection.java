package io.freshstats.cli;

import io.freshstats.stats.Skip;
import io.freshstats.stats.TableName;
import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The comparison of a table's or partition's stored statistics with what its files hold. */
final class Inspection {
  /** The overall state of the statistics, from worst to best. */
  enum Verdict {
    UNSIZED,
    STALE,
    UNREADABLE,
    FRESH,
    SKIPPED
  }

  /**
   * Whether the planned size makes Spark broadcast wrongly, miss a broadcast, or choose rightly.
   * The order is from worst to best.
   */
  enum Broadcast {
    WRONG,
    MISSED,
    RIGHT
  }

  /** How the listener will change Spark's decision to broadcast a table; most important first. */
  enum Change {
    BECOMES_BROADCAST,
    STOPS_BROADCAST,
    /** The table's size on disk fits the threshold, but the broadcast guard raises it above. */
    HELD_BACK,
    NONE
  }

  /** How far the column statistics describe the files. */
  enum Columns {
    CURRENT,
    /**
     * Some partitions have column statistics. Other partitions, or only the table as a whole, still
     * wait for the column statistics job.
     */
    WAITING,
    NONE
  }

  final TableName table;
  BasicStats stored = BasicStats.UNKNOWN;
  BasicStats measured = BasicStats.UNKNOWN;
  Optional<PlannedSize> planned = Optional.empty();

  /** The size that Spark will plan on once the listener has refreshed the table. */
  OptionalLong plannedAfter = OptionalLong.empty();

  SweepCost sweepCost = new SweepCost();

  /** The estimate for a partitioned table's rows in Spark's memory. */
  OptionalLong sizeInMemory = OptionalLong.empty();

  /**
   * The size that Spark should plan on, if the broadcast guard raises it above the size on disk.
   */
  OptionalLong guardedSize = OptionalLong.empty();

  /** Why the table is skipped, or could not be measured. */
  Optional<String> problem = Optional.empty();

  /** Why the files give no count. */
  Optional<String> countProblem = Optional.empty();

  /** Descriptions of what is out of date. Stale partitions are listed separately. */
  final List<String> faults = new ArrayList<>();

  int partitions;
  final List<String> stalePartitions = new ArrayList<>();
  Columns columns = Columns.NONE;

  /** Partitions with files that have column statistics. The next field counts those that do not. */
  int analyzedPartitions;

  int unanalyzedPartitions;
  private boolean skipped;

  Inspection(TableName table) {
    this.table = table;
  }

  Inspection skip(Skip skip) {
    skipped = true;
    problem = Optional.of(skip.reason());
    return this;
  }

  Inspection fail(String why) {
    problem = Optional.of(problem.orElse(why));
    return this;
  }

  Verdict verdict() {
    if (skipped) {
      return Verdict.SKIPPED;
    }
    if (problem.isPresent()) {
      return Verdict.UNREADABLE;
    }
    if (hasNoSize() && !isEmpty()) {
      return Verdict.UNSIZED;
    }
    return faults.isEmpty() && stalePartitions.isEmpty() ? Verdict.FRESH : Verdict.STALE;
  }

  private boolean hasNoSize() {
    return planned.filter(PlannedSize::isDefault).isPresent();
  }

  /** An empty table needs no size: there is nothing to broadcast, and nothing to shuffle. */
  boolean isEmpty() {
    return measured.size.orElse(-1) == 0;
  }

  boolean needsAttention() {
    return verdict() != Verdict.FRESH && verdict() != Verdict.SKIPPED;
  }

  OptionalLong plannedBytes() {
    return planned.map(size -> size.bytes).orElse(OptionalLong.empty());
  }

  /** Judges Spark's choice at this threshold. Empty if the planned or measured size is unknown. */
  Optional<Broadcast> broadcast(long threshold) {
    if (!plannedBytes().isPresent() || !measured.size.isPresent()) {
      return Optional.empty();
    }
    boolean is = plannedBytes().getAsLong() <= threshold;
    boolean should = rightSize() <= threshold;
    if (is == should || isEmpty()) {
      return Optional.of(Broadcast.RIGHT);
    }
    return Optional.of(is ? Broadcast.WRONG : Broadcast.MISSED);
  }

  /**
   * Predicts the listener's effect at this threshold. Empty if the planned size before or after is
   * unknown, unless the table is skipped.
   */
  Optional<Change> change(long threshold) {
    if (!plannedBytes().isPresent() || !plannedAfter.isPresent()) {
      return skipped ? Optional.of(Change.NONE) : Optional.empty();
    }
    boolean will = plannedAfter.getAsLong() <= threshold;
    if (will != (plannedBytes().getAsLong() <= threshold) && !isEmpty()) {
      return Optional.of(will ? Change.BECOMES_BROADCAST : Change.STOPS_BROADCAST);
    }
    boolean held = !will && guardedSize.isPresent() && measured.size.orElse(0) <= threshold;
    return Optional.of(held ? Change.HELD_BACK : Change.NONE);
  }

  private long rightSize() {
    return guardedSize.orElse(measured.size.orElse(0));
  }

  /**
   * Ranks tables that have the same verdict, the worst highest. A table without a size counts by
   * its bytes on disk, and any other by the factor between its planned and its correct size. An
   * empty table comes last.
   */
  double severity() {
    if (problem.isPresent() || isEmpty()) {
      return 0;
    }
    double plannedBytes = plannedBytes().orElse(0) + 1.0;
    double realBytes = rightSize() + 1.0;
    return hasNoSize() ? realBytes : Math.max(plannedBytes / realBytes, realBytes / plannedBytes);
  }

  /** Says in a few words what is wrong; empty text if nothing is. */
  String detail() {
    List<String> parts = new ArrayList<>(faults);
    if (!stalePartitions.isEmpty()) {
      String all = Quantities.count(partitions, "partition");
      parts.add(stalePartitions.size() + " of " + all + " stale");
    }
    if (hasNoSize() && isEmpty()) {
      parts.add("it is empty, and needs no size until it has files");
    }
    if (guardedSize.isPresent()) {
      boolean guarded =
          plannedBytes().orElse(0) > measured.size.orElse(0) && verdict() != Verdict.UNSIZED;
      parts.add(guarded ? "held back by the broadcast guard" : "far larger in memory than on disk");
    }
    return problem.orElse(String.join(", ", parts));
  }

  private int waitingPartitions() {
    return columns == Columns.WAITING ? unanalyzedPartitions : 0;
  }

  String describeColumns() {
    return waitingPartitions() > 0
        ? Quantities.count(waitingPartitions(), "partition") + " waiting"
        : Json.nameOf(columns);
  }

  Json toJson(long threshold) {
    return new Json()
        .put("table", table.toString())
        .put("verdict", verdict())
        .put("broadcast", broadcast(threshold))
        .put("plannedSize", plannedBytes())
        .put("plannedFrom", planned.map(size -> size.source))
        .put("plannedAfter", plannedAfter)
        .put("change", change(threshold))
        .put("firstSweep", sweepCost.toJson())
        .put("stored", stored.toJson())
        .put("measured", measured.toJson())
        .put("sizeInMemory", sizeInMemory)
        .put("guardedSize", guardedSize)
        .put("partitions", partitions)
        .put("stalePartitions", stalePartitions.size())
        .put("columnStatistics", columns)
        .put("waitingPartitions", waitingPartitions())
        .put("detail", detail());
  }
}
