package io.freshstats.report;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.toCollection;

import io.freshstats.eventlog.Metric;
import io.freshstats.eventlog.PlanNode;
import io.freshstats.eventlog.QueryRun;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/**
 * Finds the {@link LostBroadcast}s of one run. It looks at the plan that really ran, so a shuffle
 * that adaptive execution has avoided costs nothing, and one that it made needless too late does.
 */
final class LostBroadcastFinder {
  private final QueryRun run;
  private final SizeEstimate sizes;

  /** The joins that would be broadcasts, each with its small side. */
  private final Map<PlanNode, PlanNode> smallSides = new LinkedHashMap<>();

  /** Each operator's consumer. */
  private final Map<PlanNode, PlanNode> parents = new HashMap<>();

  /** The ids of the shuffles that must stay for some operator, or that have been counted. */
  private final Set<Optional<Long>> unsavedShuffles = new HashSet<>();

  private LostBroadcastFinder(QueryRun run, RowWidths widths) {
    this.run = run;
    this.sizes = new SizeEstimate(run, widths);
  }

  static List<LostBroadcast> find(QueryRun run, RowWidths widths) {
    return run.threshold < 0 ? emptyList() : new LostBroadcastFinder(run, widths).find();
  }

  private List<LostBroadcast> find() {
    Set<PlanNode> needless = new HashSet<>();
    for (PlanNode node : run.lastPlan().withSubqueries()) {
      node.children().forEach(child -> parents.put(child, node));
      Optional<Join> join = Join.of(node).filter(found -> found.hasKeys() && isShuffled(found));
      Optional<PlanNode> side = join.flatMap(this::smallSideWithoutSize);
      if (side.isPresent()) {
        smallSides.put(node, side.get());
        needless.addAll(join.get().shuffles);
      }
      if (Join.isShuffle(node) && !needless.contains(node)) {
        unsavedShuffles.add(node.idOf(Metric.SHUFFLED_BYTES));
      }
    }
    List<LostBroadcast> lost = new ArrayList<>();
    // A reused part of the plan is in the tree several times, but has run once.
    Set<Optional<Long>> seen = new HashSet<>();
    smallSides.forEach(
        (node, side) -> {
          if (seen.add(node.idOf(Metric.ROWS))) {
            lost.add(describe(Join.of(node).get(), side));
          }
        });
    return lost;
  }

  private static boolean isShuffled(Join join) {
    return !join.shuffles.isEmpty() || !join.node.name().startsWith("Broadcast");
  }

  /** Returns empty if no side is small, or if Spark knew that one is and had another reason. */
  private Optional<PlanNode> smallSideWithoutSize(Join join) {
    List<PlanNode> small = new ArrayList<>(join.broadcastableSides());
    small.removeIf(side -> sizes.of(side) > run.threshold);
    if (small.stream().anyMatch(side -> tablesWithoutSize(side).isEmpty())) {
      return Optional.empty();
    }
    return small.stream().min(Comparator.comparingDouble(sizes::of));
  }

  private static Set<String> tablesWithoutSize(PlanNode side) {
    return Scan.allIn(side).stream()
        .filter(Scan::needsStoredSize)
        .map(scan -> scan.table)
        .collect(toCollection(TreeSet::new));
  }

  private LostBroadcast describe(Join join, PlanNode side) {
    long bytes = 0;
    long rows = 0;
    long millis = 0;
    for (PlanNode shuffle : join.shuffles) {
      if (unsavedShuffles.add(shuffle.idOf(Metric.SHUFFLED_BYTES))) {
        bytes += value(shuffle, Metric.SHUFFLED_BYTES);
        rows += value(shuffle, Metric.SHUFFLED_ROWS);
        millis += TimeUnit.NANOSECONDS.toMillis(value(shuffle, Metric.SHUFFLE_WRITE_NANOS));
        millis += value(shuffle, Metric.FETCH_WAIT_MILLIS);
      }
    }
    for (PlanNode sort : join.sorts) {
      millis += value(sort, Metric.SORT_MILLIS);
    }
    double savedShare = Math.max(0, 1 - (double) rowsShuffledLater(join) / Math.max(1, rows));
    return new LostBroadcast(
        tablesWithoutSize(side),
        join.describeKeys(),
        Math.round(sizes.of(side)),
        Math.round(bytes * savedShare),
        Math.round(millis * savedShare));
  }

  /**
   * The rows that would be shuffled after the join instead of before it. That happens if a later
   * join, aggregate or window relies on the partitioning that this join's shuffles have made.
   */
  private long rowsShuffledLater(Join join) {
    long rows = value(join.node, Metric.ROWS);
    PlanNode child = join.node;
    for (PlanNode node = parents.get(child); node != null; node = parents.get(node)) {
      if (Join.isShuffle(node) || Join.isBroadcast(node)) {
        return 0;
      }
      boolean isShuffledJoin = Join.of(node).isPresent() && !node.name().startsWith("Broadcast");
      boolean isFinalAggregate =
          node.name().endsWith("Aggregate") && child.name().endsWith("Aggregate");
      boolean groupsRows = isFinalAggregate || node.name().matches("Window|.*MapGroups.*");
      if ((isShuffledJoin && !smallSides.containsKey(node)) || groupsRows) {
        return rows;
      }
      rows = run.value(node, Metric.ROWS).orElse(rows);
      child = node;
    }
    return 0;
  }

  private long value(PlanNode node, Metric metric) {
    return run.value(node, metric).orElse(0L);
  }
}
