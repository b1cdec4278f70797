package io.freshstats.refresh;

import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.MeasureResult;
import io.freshstats.metrics.Outcome;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.stats.Cause;
import io.freshstats.stats.ColumnPolicy;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsDecision;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;

/**
 * Turns each measurement of one task into the update that {@link StatsPolicy} calls for. What a
 * measurement leaves to be done goes into the task's result, and each problem into the log.
 */
final class UpdatePlanner {
  /**
   * A directory that has been missing for less than this is not reported, because a rename, a drop
   * or an overwrite takes it away for a moment.
   */
  private static final long UNREPORTED_ABSENCE_MILLIS = 900;

  private final RefreshContext context;
  private final RefreshTask task;
  private final RefreshResult result;
  private final OpenPolicy openPolicy;

  UpdatePlanner(Refresh refresh, OpenPolicy openPolicy) {
    this.context = refresh.context;
    this.task = refresh.task;
    this.result = refresh.result;
    this.openPolicy = openPolicy;
  }

  /**
   * Returns the update for one partition or table, which may be one that changes nothing. A
   * location that seems empty because its mount may be down is treated as if its listing had
   * failed.
   */
  StatsUpdate plan(MeasureResult found) {
    Measurement measurement = found.measurement().orElse(null);
    if (measurement == null
        || !StatsPolicy.trusts(
            found.target(), measurement, found.presence(), task.cause(), task.failingForMillis())) {
      return new StatsUpdate(found.target(), planUnlisted(found));
    }
    return planMeasured(found, openPolicy.recordPendingRead(found, measurement));
  }

  /** Decides the statistics for a measurement that can be trusted. */
  private StatsUpdate planMeasured(MeasureResult found, Measurement measurement) {
    StatsTarget target = found.target();
    StatsDecision decision = StatsPolicy.decide(target, measurement);
    long now = context.clock.wallMillis();
    StatsParameters wanted = decision.apply(now);
    boolean changesStatistics = !wanted.equals(target.statistics());
    noteUnfinishedCount(target, found.read(), changesStatistics);
    if (decision.filesChanged()) {
      context.checkOrder.noteChange(target);
    }
    long graceMillis = decision.graceLeft(now);
    if (graceMillis > 0) {
      result.postpone(graceMillis).add(target.partitionName());
    } else if (target.statistics().isFlaggedAccurate() && !wanted.isFlaggedAccurate()) {
      context.outcomes.count(Outcome.MARK_DROPPED, 1);
    }
    if (changesStatistics && decision.suppressesCount()) {
      context.outcomes.count(Outcome.COUNT_WITHHELD, 1);
    }
    StatsUpdate update = new StatsUpdate(target, wanted);
    if (target.kind() == StatsTarget.Kind.PARTITION) {
      return update;
    }
    // Trino ignores Spark's column statistics once a table has numRows, so they are stored for it.
    return ColumnPolicy.unstoredAnalysis(wanted, measurement.filesDigest(), found.newestFile())
        .map(update::storing)
        .orElse(update);
  }

  /** Leaves a count for later if that can help, and reports one that failed or was declined. */
  private void noteUnfinishedCount(StatsTarget target, RowCount rows, boolean changesStatistics) {
    RowCount.State state = rows.state();
    if (state == RowCount.State.PENDING) {
      result.leave(Remainder.UNCOUNTED).add(target.partitionName());
    } else if (state == RowCount.State.FAILED) {
      result.leave(Remainder.UNREADABLE).add(target.partitionName());
      if (rows.isOvertaken()) {
        context.outcomes.count(Outcome.READ_FAILED, 1);
      } else {
        report(Outcome.READ_FAILED, target, "no row count for now: " + rows.reason());
      }
    } else if (state == RowCount.State.UNCOUNTABLE && changesStatistics) {
      report(Outcome.UNCOUNTABLE, target, "no row count: " + rows.reason());
    } else if (state == RowCount.State.DECLINED && changesStatistics) {
      context.outcomes.count(Outcome.COUNT_DECLINED, 1);
    }
  }

  /**
   * Leaves a location that could not be listed for a retry, and returns the statistics that it
   * should have meanwhile. They stay as they are, unless the partition is skipped, or is known to
   * have changed and has been failing for {@code withdraw.after}.
   */
  private StatsParameters planUnlisted(MeasureResult found) {
    StatsTarget target = found.target();
    boolean isPartition = target.kind() == StatsTarget.Kind.PARTITION;
    // The fingerprint shows a new or moved partition even if its event was lost.
    boolean isNewOrMoved =
        (isPartition && !target.statistics().fingerprint().isPresent()) || found.isRedefined();
    result.leave(Remainder.UNLISTED).add(target.partitionName());
    result.hasUnlistedChange |= isNewOrMoved || task.isKnownChange();
    if (found.skip().isPresent()) {
      context.outcomes.skipped(target.describe(task.table()), found.skip().get());
      result.hasUnlistedChange = true;
      result.mustWithdraw = true;
      return StatsPolicy.remove(target);
    }
    reportUnlisted(found);
    boolean overdue = task.failingForMillis() >= context.settings.withdrawAfter().toMillis();
    result.mustWithdraw |= overdue && result.hasUnlistedChange;
    if (overdue && isPartition && (isNewOrMoved || task.cause() == Cause.NEW_FILES)) {
      return StatsPolicy.invalidate(target);
    }
    return target.statistics();
  }

  /** Counts and logs why a location has no measurement that can be trusted. */
  private void reportUnlisted(MeasureResult found) {
    StatsTarget target = found.target();
    if (!found.measurement().isPresent()) {
      report(
          Outcome.LISTING_FAILED,
          target,
          "could not be listed, and will be tried again: " + found.problem());
      return;
    }
    result.failure = "nothing is found at its location";
    if (task.failingForMillis() < UNREPORTED_ABSENCE_MILLIS) {
      context.outcomes.count(Outcome.LOCATION_MISSING, 1);
    } else {
      String location = target.storage().location();
      report(
          Outcome.LOCATION_MISSING,
          target,
          "nothing is found at " + location + ", which is not taken for empty; check its mount");
    }
  }

  private void report(Outcome outcome, StatsTarget target, String what) {
    context.outcomes.problem(outcome, target.describe(task.table()), what);
  }
}
