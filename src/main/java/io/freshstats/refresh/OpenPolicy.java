package io.freshstats.refresh;

import io.freshstats.files.MeasureResult;
import io.freshstats.files.OpenGate;
import io.freshstats.metrics.Outcome;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.Cause;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/**
 * Decides which files one task opens. On an object store each read is billed, and can pull a file
 * out of a cheap storage class. So the rule there is:
 *
 * <p>The files that an event is about are opened. Any others are opened only within the {@link
 * OpenBudget}, and only if they are young or their table is small.
 *
 * <p>On any file system, files that have been unreadable for a day wait for an event or a change.
 */
final class OpenPolicy implements OpenGate {
  /** How long files that cannot be read are tried again. */
  private static final long RETRY_PERIOD_MILLIS = TimeUnit.DAYS.toMillis(1);

  private final RefreshContext context;
  private final Cause cause;
  private final StoredTable table;
  private final long now;

  OpenPolicy(Refresh refresh, StoredTable table) {
    this.context = refresh.context;
    this.cause = refresh.task.cause();
    this.table = table;
    this.now = context.clock.wallMillis();
  }

  @Override
  public boolean admits(StatsTarget target, Measurement listed, long oldestFile, long bytes) {
    OptionalLong admittedAt = earlierAdmission(target, listed);
    if (cause == Cause.NEW_FILES || isStillTried(admittedAt)) {
      return true;
    }
    boolean wasUnopened = target.statistics().supplement().isUnopened();
    if (admittedAt.isPresent()) {
      if (!wasUnopened) {
        context.outcomes.problem(
            Outcome.READ_ABANDONED,
            target.describe(table.name()),
            "its files have been unreadable for a day, and now wait for an event or a change");
      }
      return false;
    }
    if (!context.settings.isOnObjectStore(target.storage().location())) {
      return true;
    }
    Optional<Measurement> before = target.statistics().recorded();
    boolean differs = before.isPresent() && !before.get().hasSameFilesAndFormat(listed);
    // GCS gives a file a new time when it moves to a colder class, so such a file only seems young.
    boolean retiered =
        (differs || wasUnopened) && StatsPolicy.decide(target, listed).mayOnlyHaveChangedTier();
    boolean created = !before.isPresent() && !table.isPartitioned() && cause.isEvent();
    if (created || (differs && !retiered && cause.isKnownChange())) {
      return true;
    }
    boolean old = retiered || oldestFile < now - context.settings.openAge().toMillis();
    if (old && !isTableKnownToBeSmall(before, listed.size())) {
      context.outcomes.count(Outcome.LEFT_UNOPENED, 1);
      return false;
    }
    boolean paid = context.openBudget.trySpend(listed.files(), bytes);
    context.outcomes.count(Outcome.OVER_BUDGET, paid ? 0 : 1);
    return paid;
  }

  /**
   * Returns the measurement with the time at which its files were admitted, if they have not been
   * read yet. That time is stored. So a later task, on any metastore, does not pay for the same
   * read again, and knows when to stop trying.
   */
  Measurement recordPendingRead(MeasureResult found, Measurement measured) {
    OptionalLong admittedAt = earlierAdmission(found.target(), measured);
    RowCount.State read = found.read().state();
    boolean wasCharged = context.settings.isOnObjectStore(found.target().storage().location());
    if (read == RowCount.State.FAILED
        || (read == RowCount.State.PENDING && (admittedAt.isPresent() || wasCharged))) {
      return measured.withDueSince(isStillTried(admittedAt) ? admittedAt : OptionalLong.of(now));
    }
    return measured.isUnopened() ? measured.withDueSince(admittedAt) : measured;
  }

  /** When these very files were admitted for a read that has not succeeded yet, if they were. */
  private static OptionalLong earlierAdmission(StatsTarget target, Measurement listed) {
    return target.statistics().recorded().filter(listed::hasSameFilesAndFormat).isPresent()
        ? target.statistics().supplement().dueSince()
        : OptionalLong.empty();
  }

  /** Whether a read was admitted less than a day ago. */
  private boolean isStillTried(OptionalLong admittedAt) {
    return admittedAt.isPresent() && now - admittedAt.getAsLong() < RETRY_PERIOD_MILLIS;
  }

  /**
   * Whether the table is small with this location at its new size. That is unknown for a partition
   * which the last total lacks, because it may be one of very many.
   */
  private boolean isTableKnownToBeSmall(Optional<Measurement> before, long size) {
    BroadcastGuard guard = context.settings.guard();
    if (!table.isPartitioned()) {
      return guard.isSmall(size);
    }
    return before.isPresent()
        && table.target().statistics().fingerprint().isPresent()
        && guard.isSmall(table.lastMeasuredSize() + Math.max(0, size - before.get().size()));
  }
}
