package io.freshstats.report;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.freshstats.eventlog.Metric;
import io.freshstats.eventlog.PlanNode;
import io.freshstats.eventlog.QueryRun;
import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A broadcast that was far larger than planned. Spark broadcasts what it plans within the
 * threshold, unless a hint tells it otherwise. A log shows no hints, so hinted broadcasts are found
 * too.
 */
public final class LargeBroadcast {
  /** A side counts as far too large if its rows alone take this many times the threshold. */
  private static final int ROWS_FACTOR = 10;

  /**
   * It also does if Spark reports this many times the threshold, and more than {@link
   * #PAGES_BYTES}. That is the broadcast guard's default limit.
   */
  private static final int MEMORY_FACTOR = 20;

  /** Spark reports whole pages of up to 64 MB, even for a hash table of a few rows. */
  private static final long PAGES_BYTES = 128L << 20;

  public final ImmutableSet<String> tables;
  public final long threshold;

  /** What Spark has measured, or else an estimate if the broadcast did not finish. */
  public final long bytes;

  public final boolean isMeasured;
  private final long rows;

  private LargeBroadcast(
      List<Scan> scans, long threshold, long rows, Optional<Long> measured, long estimated) {
    this.tables = ImmutableSet.copyOf(Lists.transform(scans, scan -> scan.table));
    this.threshold = threshold;
    this.rows = rows;
    this.bytes = measured.orElse(estimated);
    this.isMeasured = measured.isPresent();
  }

  static List<LargeBroadcast> find(QueryRun run, RowWidths widths) {
    List<LargeBroadcast> found = new ArrayList<>();
    Set<Optional<Long>> seen = new HashSet<>();
    for (PlanNode node : run.lastPlan().withSubqueries()) {
      // Adaptive execution broadcasts a shuffle on its measured size, and not on a table's.
      if (run.threshold > 0
          && Join.isBroadcast(node)
          && !Join.isShuffle(node.children().get(0))
          && seen.add(node.idOf(Metric.MEMORY_BYTES))) {
        examine(node, run, widths).ifPresent(found::add);
      }
    }
    return found;
  }

  private static Optional<LargeBroadcast> examine(PlanNode node, QueryRun run, RowWidths widths) {
    List<Scan> scans = Scan.allIn(node);
    long rows = rowsOf(node, run);
    double rowBytes = (double) rows * widths.ofOutput(node);
    if (scans.size() == 1) {
      // Strings can be far longer than Spark assumes, which the bytes that were read reveal.
      double share = (double) rows / Math.max(1, scans.get(0).rows(run).orElse(0L));
      rowBytes = Math.max(rowBytes, Math.min(1, share) * scans.get(0).bytesRead(run));
    }
    Optional<Long> measured = run.value(node, Metric.MEMORY_BYTES).filter(bytes -> bytes > 0);
    double threshold = (double) run.threshold;
    boolean isLarge =
        Math.min(rowBytes, (double) measured.orElse(Long.MAX_VALUE)) > ROWS_FACTOR * threshold
            || measured.orElse(0L) > Math.max(MEMORY_FACTOR * threshold, (double) PAGES_BYTES);
    if (!isLarge || scans.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(new LargeBroadcast(scans, run.threshold, rows, measured, (long) rowBytes));
  }

  /** A broadcast that failed reports no rows, but the operator that fed it may have. */
  private static long rowsOf(PlanNode node, QueryRun run) {
    Optional<Long> own = run.value(node, Metric.ROWS);
    if (own.isPresent() || node.children().size() != 1) {
      return own.orElse(0L);
    }
    // An operator that could have dropped rows and reports none has not run.
    boolean keepsRows = Join.isBroadcast(node) || !node.idOf(Metric.ROWS).isPresent();
    return keepsRows ? rowsOf(node.children().get(0), run) : 0;
  }

  Json toJson() {
    return new Json()
        .put("tables", tables)
        .put("threshold", threshold)
        .put("rows", rows)
        .put(isMeasured ? "bytes" : "estimatedBytes", bytes);
  }
}
