package io.freshstats.stats;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What the metastore's own column statistics of a table or partition should be. Pure.
 *
 * <p>They are all ours or all another engine's. Ours go when the files change, and are never
 * flagged as accurate, so Hive plans on them but answers no query from them.
 */
public final class ColumnPolicy {
  /**
   * An engine writes its rows after its files, but their times are whole seconds on another clock.
   */
  private static final long OUTDATED_MILLIS = 2000;

  private ColumnPolicy() {}

  /**
   * What Spark's ANALYZE or the job has left on an unpartitioned table, unless it has been stored.
   */
  public static Optional<Analysis> unstoredAnalysis(
      StatsParameters table, long filesDigest, long newestFile) {
    OptionalLong rows = table.number(StatsParameters.SPARK_NUM_ROWS);
    long id = table.analysisDigest();
    if (!rows.isPresent() || table.columnRecord().filter(it -> it.analysis() == id).isPresent()) {
      return Optional.empty();
    }
    return Optional.of(
            Analysis.of(id, filesDigest, newestFile, rows.getAsLong(), table.sparkColumns()))
        .filter(it -> !it.columns().isEmpty());
  }

  /** The rows to store for an analysis. */
  public static List<HiveColumn> rows(StatsTarget target, Analysis analysis) {
    List<HiveColumn> rows = new ArrayList<>();
    if (!isKeptUpByAnother(target, analysis)) {
      requireNonNull(target.table())
          .columns()
          .forEach(
              (name, type) ->
                  Optional.ofNullable(analysis.columns().get(name))
                      .flatMap(summary -> HiveColumn.of(name, type, summary, analysis.rows()))
                      .ifPresent(rows::add));
    }
    return rows;
  }

  private static boolean isKeptUpByAnother(StatsTarget target, Analysis analysis) {
    ColumnRows stored = target.columnRows();
    return stored.areForeign()
        && (target.statistics().hasColumnFlags()
            || stored.analyzedAt() * 1000 > analysis.newestFile() - OUTDATED_MILLIS);
  }

  /** The parameters to store with so many rows. */
  public static StatsParameters record(
      StatsTarget target, StatsParameters wanted, Analysis analysis, int rows) {
    return (rows > 0 ? wanted.withoutColumnFlags() : wanted)
        .with(target.kind(), ColumnRecord.of(target, analysis, rows));
  }

  /** The same where the rows could not be written, so that it is not tried at each refresh. */
  public static StatsParameters recordNoRows(StatsTarget target, StatsParameters wanted) {
    return wanted
        .columnRecord()
        .map(it -> wanted.with(target.kind(), it.withoutRows()))
        .orElse(wanted);
  }

  /** Withdraws the record unless it and its rows are of these files. The rows go with it. */
  static StatsParameters review(StatsTarget target, StatsParameters wanted, long filesDigest) {
    Optional<ColumnRecord> record = ColumnRecord.current(target, filesDigest);
    ColumnRows stored = target.columnRows();
    if (!record.isPresent() || (record.get().rows() > 0 && stored.analyzedAt() == 0)) {
      StatsParameters removed = remove(target, wanted);
      boolean hadRows = wanted.columnRecord().isPresent() || stored.areOurs();
      return hadRows ? removed.with(target.kind(), ColumnRecord.WITHDRAWN) : removed;
    }
    return stored.areForeign() ? recordNoRows(target, wanted) : renamed(target, wanted);
  }

  /**
   * What follows from a rename of the table, without a look at the files. The rows get the new
   * names.
   */
  public static StatsParameters afterRename(StatsTarget target) {
    return renamed(target, target.statistics());
  }

  private static StatsParameters renamed(StatsTarget target, StatsParameters wanted) {
    return unflagged(
        target,
        wanted
            .columnRecord()
            .map(it -> wanted.with(target.kind(), it.namedAs(target)))
            .orElse(wanted));
  }

  static StatsParameters remove(StatsTarget target, StatsParameters wanted) {
    return unflagged(target, wanted).withoutColumnRecord();
  }

  /**
   * The metastore flags the rows that it moves for a rename or a change of columns. Hive 4.0 flags
   * a partition's basic statistics along with them, and would then answer {@code count(*)} from
   * ours.
   */
  private static StatsParameters unflagged(StatsTarget target, StatsParameters wanted) {
    if (!target.columnRows().areOurs() || !wanted.hasColumnFlags()) {
      return wanted;
    }
    return target.kind() == StatsTarget.Kind.PARTITION
        ? wanted.without(StatsParameters.ACCURACY_FLAG)
        : wanted.withoutColumnFlags();
  }
}
