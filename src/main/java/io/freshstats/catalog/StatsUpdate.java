package io.freshstats.catalog;

import static java.util.Collections.emptyList;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.freshstats.stats.Analysis;
import io.freshstats.stats.ColumnPolicy;
import io.freshstats.stats.ColumnRecord;
import io.freshstats.stats.HiveColumn;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** The step from the statistics that a target was read with to those that it should have. */
public final class StatsUpdate {
  private final StatsTarget target;
  private final StatsParameters wanted;
  private final List<HiveColumn> columns;

  public StatsUpdate(StatsTarget target, StatsParameters wanted) {
    this(target, wanted, emptyList());
  }

  private StatsUpdate(StatsTarget target, StatsParameters wanted, List<HiveColumn> columns) {
    this.target = target;
    this.wanted = wanted;
    this.columns = columns;
  }

  /** The same, which also stores an analysis as the metastore's own column statistics. */
  public StatsUpdate storing(Analysis analysis) {
    List<HiveColumn> rows = ColumnPolicy.rows(target, analysis);
    return new StatsUpdate(
        target, ColumnPolicy.record(target, wanted, analysis, rows.size()), rows);
  }

  /** The same for a database that does not take its column statistics. */
  public StatsUpdate withoutColumns() {
    return columns.isEmpty()
        ? this
        : new StatsUpdate(target, ColumnPolicy.recordNoRows(target, wanted));
  }

  public List<HiveColumn> columns() {
    return columns;
  }

  /** Our rows go when their record no longer counts any. */
  boolean changesColumns() {
    return !columns.isEmpty()
        || (!countsRows(wanted)
            && (countsRows(target.statistics()) || target.columnRows().areOurs()));
  }

  boolean dropsTimestampRows() {
    return target.columnRows().includeOurTimestamps();
  }

  /** Whether our rows stay, under other names. */
  boolean renamesColumns() {
    return !changesColumns()
        && countsRows(wanted)
        && !wanted
            .columnRecord()
            .map(ColumnRecord::names)
            .equals(target.statistics().columnRecord().map(ColumnRecord::names));
  }

  private static boolean countsRows(StatsParameters statistics) {
    return statistics.columnRecord().filter(it -> it.rows() > 0).isPresent();
  }

  public StatsTarget target() {
    return target;
  }

  public StatsParameters wanted() {
    return wanted;
  }

  public boolean changesNothing() {
    return wanted.equals(target.statistics()) && !changesColumns() && !dropsTimestampRows();
  }

  /** In the order of their keys. */
  Map<String, String> added() {
    return wantedWhere((key, value) -> !stored().containsKey(key));
  }

  Map<String, String> replaced() {
    return wantedWhere((key, value) -> !value.equals(stored().getOrDefault(key, value)));
  }

  private Map<String, String> wantedWhere(BiPredicate<String, String> condition) {
    Map<String, String> found = new TreeMap<>();
    wanted
        .asMap()
        .forEach(
            (key, value) -> {
              if (condition.test(key, value)) {
                found.put(key, value);
              }
            });
    return found;
  }

  public Set<String> removed() {
    return new TreeSet<>(Sets.difference(stored().keySet(), wanted.asMap().keySet()));
  }

  private Map<String, String> stored() {
    return target.statistics().asMap();
  }

  /** Says which figures change. It leaves out our own records, which mean nothing to a person. */
  String describeFigures() {
    Map<String, String> set = added();
    set.putAll(replaced());
    Predicate<String> isFigure = key -> !key.contains("freshstats");
    return "set "
        + Maps.filterKeys(set, isFigure::test)
        + ", remove "
        + Sets.filter(removed(), isFigure::test);
  }
}
