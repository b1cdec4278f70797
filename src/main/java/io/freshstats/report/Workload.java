package io.freshstats.report;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.freshstats.eventlog.Omissions;
import io.freshstats.eventlog.QueryRun;
import io.freshstats.support.Json;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Collects the runs of some logs into recurring queries and the costs of tables. Its heap grows
 * with the number of different queries, up to a limit, and not with the number of runs.
 */
public final class Workload {
  private static final int MAX_QUERIES = 30_000;

  /**
   * Runs wait to be examined until their plans take this much heap. Later runs may show more of a
   * table's columns, which makes the estimates for the earlier ones better.
   */
  private static final long MAX_WAITING_BYTES = 24 << 20;

  private final boolean compares;
  private final Omissions omissions;
  private final RowWidths widths = new RowWidths();
  private final Map<String, RecurringQuery> queries = new LinkedHashMap<>();
  private final Map<String, TableCost> tables = new HashMap<>();
  private final Map<QueryRun, Optional<RecurringQuery>> waiting = new LinkedHashMap<>();
  private long waitingBytes;
  private long unlistedRuns;

  public final Totals totals = new Totals();

  /** A workload that compares two periods reports the findings of the later one. */
  public Workload(boolean compares, Omissions omissions) {
    this.compares = compares;
    this.omissions = omissions;
  }

  /** Adds a run. Without a comparison, no run is from before the change. */
  public void add(QueryRun run, boolean isBeforeChange) {
    QueryShape shape = new QueryShape(run.firstPlan);
    if (!shape.readsData()) {
      return;
    }
    run.firstPlan.withSubqueries().forEach(node -> Scan.of(node).ifPresent(widths::learn));
    Optional<RecurringQuery> query = queryOf(shape, run);
    query.ifPresent(known -> (isBeforeChange ? known.before : known.after).add(run));
    if (!isBeforeChange) {
      waiting.put(run, query);
      waitingBytes += run.firstPlan.heapBytes() + run.lastPlan().heapBytes();
    }
    if (waitingBytes > MAX_WAITING_BYTES) {
      examineWaitingRuns();
    }
  }

  private Optional<RecurringQuery> queryOf(QueryShape shape, QueryRun run) {
    String id = shape.id();
    if (queries.size() >= MAX_QUERIES && !queries.containsKey(id)) {
      unlistedRuns++;
      return Optional.empty();
    }
    return Optional.of(
        queries.computeIfAbsent(id, unused -> new RecurringQuery(id, shape.tables, run)));
  }

  private void examineWaitingRuns() {
    waiting.forEach(this::examine);
    waiting.clear();
    waitingBytes = 0;
  }

  private void examine(QueryRun run, Optional<RecurringQuery> query) {
    List<LostBroadcast> lost = LostBroadcastFinder.find(run, widths);
    List<LargeBroadcast> large = LargeBroadcast.find(run, widths);
    totals.add(run, lost, large);
    query.ifPresent(known -> known.addFindings(lost, large));
    lost.forEach(join -> join.tables.forEach(table -> costOf(table).add(join)));
    large.forEach(broadcast -> broadcast.tables.forEach(table -> costOf(table).add(broadcast)));
  }

  private TableCost costOf(String table) {
    return tables.computeIfAbsent(table, TableCost::new);
  }

  /** Completes the findings. Call it once, after the last run. */
  public void finish() {
    examineWaitingRuns();
    if (unlistedRuns > 0) {
      omissions.add(
          "all logs",
          "runs that count in the tables' costs only, because no more than "
              + MAX_QUERIES
              + " different queries are listed: "
              + unlistedRuns);
    }
  }

  /** The tables that have a finding, the costliest first. */
  public List<TableCost> tables() {
    return ImmutableList.sortedCopyOf(TableCost.COSTLIEST_FIRST, tables.values());
  }

  /** All different queries. Those that have shuffled the most for lack of a size come first. */
  public List<RecurringQuery> queries() {
    return ImmutableList.sortedCopyOf(
        Comparator.comparingLong(RecurringQuery::needlessBytes).reversed(), queries.values());
  }

  public Optional<Comparison> comparison() {
    return compares ? Optional.of(new Comparison(queries.values())) : Optional.empty();
  }

  /** The whole report. Each query becomes JSON only while it is written, which saves heap. */
  public Json toJson(int applications) {
    return new Json()
        .put("applications", applications)
        .put("summary", totals.toJson())
        .put("comparison", comparison().map(Comparison::toJson))
        .put("tables", Lists.transform(tables(), TableCost::toJson))
        .put("queries", Lists.transform(queries(), query -> query.toJson(compares)))
        .put("leftOutCount", omissions.count())
        .put("leftOut", omissions.notes());
  }
}
