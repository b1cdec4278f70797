package io.freshstats.refresh;

import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Presence;
import io.freshstats.stats.Amendments;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.support.Threads;
import java.util.Optional;

/** Turns each finding of one refresh into an edit, and notes what it leaves to be done. */
final class Judge {
  /** A mount that is down comes back, but a table that was emptied by path stays so. */
  private static final long BARE_PATIENCE_MILLIS = 30_000;

  /** A rename, drop or overwrite takes a directory away for less than the pause between tries. */
  private static final long MISSING_UNSAID_MILLIS = 900;

  private final long startedAt = Threads.now();
  private final TableMemory memory;
  private final Request request;
  private final Report report;
  private final Outcomes outcomes;
  private boolean measuredAll = true;
  private boolean missedAny;

  Judge(TableMemory memory, Request request, Report report, Outcomes outcomes) {
    this.memory = memory;
    this.request = request;
    this.report = report;
    this.outcomes = outcomes;
  }

  boolean measuredAll() {
    return measuredAll;
  }

  /** Whether a location was missing, or bare for a reason that may pass. */
  boolean missedAny() {
    return missedAny;
  }

  /** The measurement, unless it says "empty" of files that may only be out of sight. */
  private Optional<Measurement> trusted(MeasureResult finding) {
    return finding
        .measurement()
        .filter(found -> finding.presence() == Presence.PRESENT || isEmpty(finding));
  }

  private boolean isEmpty(MeasureResult finding) {
    StatsTarget subject = finding.target();
    StatsParameters stored = subject.statistics();
    boolean partition = subject.kind() == StatsTarget.Kind.PARTITION;
    Optional<Long> filesBefore = stored.fingerprint().map(it -> it.measurement().files());
    boolean announced = request.isAnnounced();
    if (!announced && !finding.isRedefined() && filesBefore.equals(Optional.of(0L))) {
      return true;
    }
    switch (finding.presence()) {
      case DELETED:
        return partition || announced || memory.doubts.exist();
      case BARE:
        long since = memory.missingSince;
        return announced
            || (!partition && !filesBefore.isPresent() && !stored.claimsData())
            || (since >= 0 && startedAt - since >= BARE_PATIENCE_MILLIS);
      default:
        return false;
    }
  }

  StatsUpdate judge(MeasureResult finding) {
    Optional<Measurement> measurement = trusted(finding);
    StatsParameters wanted =
        measurement.isPresent() ? measured(finding, measurement.get()) : unmeasured(finding);
    return new StatsUpdate(finding.target(), wanted);
  }

  private StatsParameters measured(MeasureResult finding, Measurement measurement) {
    StatsTarget subject = finding.target();
    StatsPolicy rule = new StatsPolicy(subject, measurement);
    long now = System.currentTimeMillis();
    StatsParameters wanted = rule.apply(now);
    memory.doubts.settle(subject.partitionName(), startedAt);
    report.filesChanged |= rule.filesChanged();
    report.gotFirstFiles |= rule.bringsFirstFilesToCachedTable();
    report.lastActivity = Math.max(report.lastActivity, finding.newestFile());

    boolean isNews = !wanted.equals(subject.statistics());
    noteCount(subject, finding.read(), isNews);
    if (rule.graceLeft(now) > 0) {
      report.disputed.add(subject.partitionName());
      report.disputeEndsInMillis = Math.min(report.disputeEndsInMillis, rule.graceLeft(now));
    } else if (subject.statistics().isFlaggedAccurate() && !wanted.isFlaggedAccurate()) {
      outcomes.count(Outcome.MARK_DROPPED, 1);
    }
    if (isNews && rule.suppressesCount()) {
      outcomes.count(Outcome.COUNT_WITHHELD, 1);
    }
    return wanted;
  }

  private void noteCount(StatsTarget subject, RowCount rows, boolean isNews) {
    String name = subject.describe(memory.name);
    switch (rows.state()) {
      case PENDING:
        report.uncounted.add(subject.partitionName());
        break;
      case FAILED:
        report.unread.add(subject.partitionName());
        if (rows.isOvertaken()) {
          outcomes.count(Outcome.READ_FAILED, 1);
        } else {
          outcomes.problem(Outcome.READ_FAILED, name, "no row count for now: " + rows.reason());
        }
        break;
      case UNCOUNTABLE:
        if (isNews) {
          outcomes.problem(Outcome.UNCOUNTABLE, name, "no row count: " + rows.reason());
        }
        break;
      case DECLINED:
        outcomes.count(Outcome.COUNT_DECLINED, isNews ? 1 : 0);
        break;
      case EXACT:
        break;
    }
  }

  /** A routine look that fails changes nothing. One at something new or altered raises a doubt. */
  private StatsParameters unmeasured(MeasureResult finding) {
    StatsTarget subject = finding.target();
    String partition = subject.partitionName();
    measuredAll = false;
    if (finding.skip().isPresent()) {
      outcomes.skipped(subject.describe(memory.name), finding.skip().get());
      memory.doubts.raiseOverdue(partition);
      return Amendments.retract(subject);
    }
    if (finding.measurement().isPresent()) {
      noteMissing(subject);
    } else {
      outcomes.problem(
          Outcome.LISTING_FAILED,
          subject.describe(memory.name),
          "could not be listed, and will be tried again: " + finding.problem());
    }
    report.failed.add(request.scope.isWhole() ? Scope.WHOLE_TABLE : partition);
    // The fingerprint shows a move even if its event went to another metastore, or was lost.
    boolean isNew =
        subject.kind() == StatsTarget.Kind.PARTITION && !subject.statistics().fingerprint().isPresent();
    if (isNew || finding.isRedefined()) {
      memory.doubts.raise(partition);
    } else if (request.isAnnounced()) {
      memory.doubts.raise(request.scope.isWhole() ? Scope.WHOLE_TABLE : partition);
    }
    return memory.doubts.isOverdue(partition) ? Amendments.withdraw(subject) : subject.statistics();
  }

  private void noteMissing(StatsTarget subject) {
    missedAny = true;
    if (memory.missingSince < 0) {
      memory.missingSince = startedAt;
    }
    if (startedAt - memory.missingSince < MISSING_UNSAID_MILLIS) {
      outcomes.count(Outcome.LOCATION_MISSING, 1);
    } else {
      outcomes.problem(
          Outcome.LOCATION_MISSING,
          subject.describe(memory.name),
          "nothing is found at "
              + subject.storage().location()
              + ", which is not taken for empty; check its mount");
    }
  }
}
