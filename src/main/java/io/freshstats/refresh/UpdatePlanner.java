package io.freshstats.refresh;

import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.MeasureResult;
import io.freshstats.refresh.RefreshResult.Leftover;
import io.freshstats.refresh.RefreshResult.Observation;
import io.freshstats.refresh.RefreshResult.Status;
import io.freshstats.stats.Analysis;
import io.freshstats.stats.ColumnPolicy;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsDecision;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.support.Clock;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Turns each measurement of one refresh into the update that {@link StatsPolicy} calls for, and
 * notes in the refresh's result, the metrics and the log what that leaves to be done.
 */
final class UpdatePlanner {
  /** A rename, drop or overwrite takes a directory away for less than the pause between tries. */
  private static final long UNREPORTED_ABSENCE_MILLIS = 900;

  final RefreshResult.Builder result = new RefreshResult.Builder();

  private final RefreshTask task;
  private final StatsPolicy policy;
  private final OpenPolicy opens;
  private final Outcomes outcomes;
  private final Clock clock;

  private final Set<String> stillUnverified = new HashSet<>();
  private boolean measuredAll = true;

  UpdatePlanner(RefreshTask task, RefreshContext context, OpenPolicy opens) {
    this.opens = opens;
    this.policy = context.settings.policy();
    this.task = task;
    this.outcomes = context.outcomes;
    this.clock = context.clock;
  }

  StatsUpdate plan(MeasureResult found) {
    StatsTarget target = found.target();

    Optional<Measurement> trusted =
        found
            .measurement()
            .filter(
                it ->
                    StatsPolicy.trusts(
                        target,
                        it,
                        found.presence(),
                        task.eventDriven(),
                        !task.unverified().isEmpty(),
                        task.missingForMillis()));
    return trusted.isPresent()
        ? measured(found, opens.withDueRead(found, trusted.get()))
        : new StatsUpdate(target, unmeasured(found));
  }

  private StatsUpdate measured(MeasureResult found, Measurement measurement) {
    StatsTarget target = found.target();
    StatsDecision decision = StatsPolicy.decide(target, measurement);
    long now = clock.wallMillis();
    StatsUpdate update =
        withAnalysis(new StatsUpdate(target, decision.apply(now)), measurement, found.newestFile());
    StatsParameters wanted = update.wanted();
    boolean isNews = !wanted.equals(target.statistics());

    if (task.unverified().contains(target.partitionName())) {
      result.verify(target.partitionName());
    }

    result
        .observe(Observation.FILES_CHANGED, decision.filesChanged())
        .observe(Observation.LEFT_UNOPENED, measurement.isUnopened());
    if (target.kind() != StatsTarget.Kind.PARTITION) {
      result.sized(wanted, policy);
    }
    noteRead(target, found.read(), isNews);
    long grace = decision.graceLeft(now);
    if (grace > 0) {
      result.leave(Leftover.DISPUTED, target.partitionName());
      result.dueIn(grace);
    } else if (target.statistics().isFlaggedAccurate() && !wanted.isFlaggedAccurate()) {
      outcomes.count(Outcome.MARK_DROPPED, 1);
    }
    outcomes.count(Outcome.COUNT_WITHHELD, isNews && decision.suppressesCount() ? 1 : 0);
    return update;
  }

  /** Trino reads Spark's column statistics of a table only while it has no {@code numRows}. */
  private StatsUpdate withAnalysis(StatsUpdate update, Measurement measurement, long newestFile) {
    Optional<Analysis> analysis =
        update.target().kind() == StatsTarget.Kind.PARTITION
            ? Optional.empty()
            : ColumnPolicy.unstoredAnalysis(update.wanted(), measurement.filesDigest(), newestFile);
    return analysis.isPresent() ? update.storing(analysis.get()) : update;
  }

  private void noteRead(StatsTarget target, RowCount rows, boolean isNews) {
    switch (rows.state()) {
      case PENDING:
        result.leave(Leftover.UNCOUNTED, target.partitionName());
        break;
      case FAILED:
        result.leave(Leftover.UNREAD, target.partitionName());
        if (rows.isOvertaken()) {
          outcomes.count(Outcome.READ_FAILED, 1);
        } else {
          problem(Outcome.READ_FAILED, target, "no row count for now: " + rows.reason());
        }
        break;
      case UNCOUNTABLE:
        if (isNews) {
          problem(Outcome.UNCOUNTABLE, target, "no row count: " + rows.reason());
        }
        break;
      case DECLINED:
        outcomes.count(Outcome.COUNT_DECLINED, isNews ? 1 : 0);
        break;
      case EXACT:
        break;
    }
  }

  /** A poll that fails changes nothing. What is new or altered becomes an unverified change. */
  private StatsParameters unmeasured(MeasureResult found) {
    StatsTarget target = found.target();
    String partition = target.partitionName();
    measuredAll = false;
    if (task.unverified().contains(partition)) {
      stillUnverified.add(partition);
    }
    if (found.skip().isPresent()) {
      outcomes.skipped(target.describe(task.table()), found.skip().get());
      result.leave(Leftover.UNVERIFIABLE, partition);
      return StatsPolicy.remove(target);
    }
    reportUnlisted(found);
    String asked = task.scope().isWhole() ? Scope.WHOLE_TABLE : partition;
    result.leave(Leftover.UNLISTED, asked);
    boolean isNew =
        target.kind() == StatsTarget.Kind.PARTITION
            && !target.statistics().fingerprint().isPresent();
    // The fingerprint shows a move even if its event went to another metastore, or was lost.
    if (isNew || found.isRedefined()) {
      result.leave(Leftover.UNVERIFIED, partition);
    } else if (task.eventDriven()) {
      result.leave(Leftover.UNVERIFIED, asked);
    }
    return task.overdue().contains(partition) && target.kind() == StatsTarget.Kind.PARTITION
        ? StatsPolicy.invalidate(target)
        : target.statistics();
  }

  private void reportUnlisted(MeasureResult found) {
    StatsTarget target = found.target();
    if (!found.measurement().isPresent()) {
      problem(
          Outcome.LISTING_FAILED,
          target,
          "could not be listed, and will be tried again: " + found.problem());
      return;
    }
    result.observe(Observation.LOCATION_MISSING, true);
    if (task.missingForMillis() < UNREPORTED_ABSENCE_MILLIS) {
      outcomes.count(Outcome.LOCATION_MISSING, 1);
    } else {
      String location = target.storage().location();
      problem(
          Outcome.LOCATION_MISSING,
          target,
          "nothing is found at " + location + ", which is not taken for empty; check its mount");
    }
  }

  private void problem(Outcome outcome, StatsTarget target, String what) {
    outcomes.problem(outcome, target.describe(task.table()), what);
  }

  /** The result if the rest of the scope is given up as unlisted. */
  RefreshResult abort() {
    stillUnverified.addAll(task.unverified());
    result.leave(Leftover.UNLISTED, task.scope());
    return finish();
  }

  RefreshResult finish() {
    boolean listedAll = measuredAll && !result.has(Leftover.UNLISTED);
    for (String name : task.unverified()) {
      // A partition that was asked for by name, and did not fail, has been measured or dropped.
      boolean covered =
          task.scope().isWhole()
              ? listedAll
              : task.scope().names().contains(name) && !stillUnverified.contains(name);
      if (covered && task.kind() != RefreshKind.COUNTS) {
        result.verify(name);
      }
    }
    return result
        .observe(Observation.LISTED_ALL, listedAll)
        .observe(Observation.WHOLE, task.scope().isWhole())
        .build(Status.DONE);
  }
}
