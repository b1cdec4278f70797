package io.freshstats.stats;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Decides which column statistics the metastore should hold for a table or partition. Does no I/O.
 *
 * <p>A <em>row</em> here is one column's row in {@code TAB_COL_STATS} or {@code PART_COL_STATS}.
 * The <em>record</em> is the {@link ColumnRecord} that says which analysis our rows came from.
 *
 * <p>The rows of a table or partition are either all ours or all another engine's. Ours are deleted
 * when the files change. They are never flagged as accurate, so Hive plans on them but answers no
 * query from them.
 */
public final class ColumnPolicy {
  /**
   * How much older than the newest file another engine's rows may look and still count as current.
   * An engine writes its rows after its files, but dates them in whole seconds by another clock.
   */
  private static final long OUTDATED_MILLIS = 2000;

  private ColumnPolicy() {}

  /**
   * Returns the column statistics that Spark's ANALYZE or our job has left in an unpartitioned
   * table's parameters. Empty if there are none, or if they were already stored as rows.
   */
  public static Optional<Analysis> unstoredAnalysis(
      StatsParameters table, long filesDigest, long newestFile) {
    OptionalLong rows = table.number(StatsParameters.SPARK_NUM_ROWS);
    if (!rows.isPresent() && PublicationMark.isCurrent(table)) {
      // The job has kept the count from Spark, and ours is of the same files.
      rows = table.recorded().get().rows().value();
    }
    long id = table.analysisDigest();
    if (!rows.isPresent()
        || table.columnRecord().filter(record -> record.analysis() == id).isPresent()) {
      return Optional.empty();
    }
    return Optional.of(
            Analysis.of(id, filesDigest, newestFile, rows.getAsLong(), table.sparkColumns()))
        .filter(analysis -> !analysis.columns().isEmpty());
  }

  /** Returns the rows to store for an analysis; none if another engine maintains the rows. */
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

  /** True if another engine's rows are flagged as accurate, or no older than the newest file. */
  private static boolean isKeptUpByAnother(StatsTarget target, Analysis analysis) {
    ColumnRows stored = target.columnRows();
    return stored.areForeign()
        && (target.statistics().hasColumnFlags()
            || stored.analyzedAt() * 1000 > analysis.newestFile() - OUTDATED_MILLIS);
  }

  /**
   * Adds the record that {@code rows} rows are stored for this analysis. If there are any, the
   * columns' accuracy flags are removed.
   */
  public static StatsParameters record(
      StatsTarget target, StatsParameters wanted, Analysis analysis, int rows) {
    return (rows > 0 ? wanted.withoutColumnFlags() : wanted)
        .with(target.kind(), ColumnRecord.of(target, analysis, rows));
  }

  /**
   * Sets the record's number of rows to 0, for when our rows could not be written or were replaced.
   * The record itself stays, so that the write is not repeated at each refresh.
   */
  public static StatsParameters recordNoRows(StatsTarget target, StatsParameters wanted) {
    return wanted
        .columnRecord()
        .map(record -> wanted.with(target.kind(), record.withoutRows()))
        .orElse(wanted);
  }

  /**
   * Checks the record against the measured files, and returns the parameters to store. The record
   * is withdrawn if the files or columns have changed, or if its rows are gone. A write of a
   * withdrawn record deletes our rows.
   */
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
   * Returns the parameters to store after the table was renamed; no file is needed for that. A
   * write of these parameters also gives our rows the new names.
   */
  public static StatsParameters afterRename(StatsTarget target) {
    return renamed(target, target.statistics());
  }

  private static StatsParameters renamed(StatsTarget target, StatsParameters wanted) {
    return unflagged(
        target,
        wanted
            .columnRecord()
            .map(record -> wanted.with(target.kind(), record.namedAs(target)))
            .orElse(wanted));
  }

  static StatsParameters remove(StatsTarget target, StatsParameters wanted) {
    return unflagged(target, wanted).withoutColumnRecord();
  }

  /**
   * Removes accuracy flags that the metastore has set on our rows. It sets them when it moves the
   * rows for a rename or a change of columns.
   *
   * <p>A partition loses the flag of its basic statistics too. Hive 4.0 sets that one at the same
   * time, and would then answer {@code count(*)} from our count.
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
