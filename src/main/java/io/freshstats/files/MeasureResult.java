package io.freshstats.files;

import io.freshstats.settings.Settings;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Presence;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsTarget;
import io.freshstats.support.Failures;
import java.io.InterruptedIOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * How the measuring of one target's files ended: in a measurement, a reason to skip, or a failure.
 */
public final class MeasureResult {
  private final StatsTarget target;
  private @Nullable Measurement measurement;
  private RowCount read = RowCount.PENDING;
  private Presence presence = Presence.PRESENT;
  private long newestFile;
  private @Nullable Skip skip;
  private @Nullable Throwable failure;
  private int readingDigest;
  int requests;

  private MeasureResult(StatsTarget target) {
    this.target = target;
  }

  /** Builds the result from a listing that has ended, and from its count if that has ended too. */
  static MeasureResult of(
      StatsTarget target,
      CompletableFuture<CountPlan> listed,
      CompletableFuture<FileCounts> counted,
      Settings settings,
      Configuration configuration) {
    try {
      CountPlan plan = listed.join();
      Optional<Skip> skip = plan.listing().skip();
      if (skip.isPresent() && target.kind() != StatsTarget.Kind.PARTITION) {
        return skipped(target, skip.get());
      }
      FileCounts read = counted.getNow(FileCounts.UNREAD);
      Measurement measured = plan.completedWith(read);
      if (target.kind() == StatsTarget.Kind.PARTITION) {
        measured = settings.guard().guardPartition(target, measured);
      }
      return measured(target, measured, read.rows, plan.listing());
    } catch (RuntimeException failure) {
      return failed(
          target, failure, CountPlan.readingDigest(target.storage(), settings, configuration));
    }
  }

  static MeasureResult measured(
      StatsTarget target, Measurement measured, RowCount read, Listing listing) {
    MeasureResult result = new MeasureResult(target);
    result.measurement = measured;
    result.read = read;
    result.presence = listing.presence;

    result.newestFile = listing.newestFile();
    result.readingDigest = measured.readingDigest();
    return result;
  }

  static MeasureResult skipped(StatsTarget target, Skip skip) {
    MeasureResult result = new MeasureResult(target);
    result.skip = skip;
    return result;
  }

  static MeasureResult failed(StatsTarget target, Throwable failure, int readingDigest) {
    MeasureResult result = new MeasureResult(target);
    result.failure = Failures.unwrap(failure);
    result.readingDigest = readingDigest;
    return result;
  }

  public StatsTarget target() {
    return target;
  }

  /** A location that does not exist measures as empty; {@link #presence} says if that is sure. */
  public Optional<Measurement> measurement() {
    return Optional.ofNullable(measurement);
  }

  /** The requests that were sent to list this target by itself. */
  public int requests() {
    return requests;
  }

  public Presence presence() {
    return presence;
  }

  /**
   * How the reading of files ended. That is the measurement's count, unless a known count was kept
   * while the files were read for their decoded size.
   */
  public RowCount read() {
    return read;
  }

  /** Whether the location or the read options are no longer those of the fingerprint. */
  public boolean isRedefined() {
    return target
        .statistics()
        .fingerprint()
        .filter(stored -> stored.measurement().readingDigest() != readingDigest)
        .isPresent();
  }

  /** When the newest file was modified, in milliseconds since 1970; 0 without files. */
  public long newestFile() {
    return newestFile;
  }

  public Optional<Skip> skip() {
    return Optional.ofNullable(skip);
  }

  public boolean timedOut() {
    return failure instanceof InterruptedIOException;
  }

  /** Why there is no measurement; empty text if there is one. */
  public String problem() {
    if (skip != null) {
      return skip.reason();
    }
    return failure == null ? "" : Failures.describe(failure);
  }
}
