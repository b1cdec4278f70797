package io.freshstats.files;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.Presence;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsTarget;
import io.freshstats.support.Failures;
import java.io.InterruptedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a look at one subject's files ended: in a measurement, a reason to skip, or a failure. */
public final class MeasureResult {
  private final StatsTarget subject;
  private @Nullable Measurement measurement;
  private RowCount read = RowCount.PENDING;
  private Presence presence = Presence.PRESENT;
  private long newestFile;
  private @Nullable Skip skip;
  private @Nullable Throwable failure;
  private int readingDigest;

  private MeasureResult(StatsTarget subject) {
    this.subject = subject;
  }

  static MeasureResult measured(
      StatsTarget subject, Measurement measured, RowCount read, Listing listing) {
    MeasureResult finding = new MeasureResult(subject);
    finding.measurement = measured;
    finding.read = read;
    finding.presence = listing.presence();
    finding.newestFile = listing.newestFile();
    finding.readingDigest = measured.readingDigest();
    return finding;
  }

  static MeasureResult skipped(StatsTarget subject, Skip skip) {
    MeasureResult finding = new MeasureResult(subject);
    finding.skip = skip;
    return finding;
  }

  static MeasureResult failed(StatsTarget subject, Throwable failure, int readingDigest) {
    MeasureResult finding = new MeasureResult(subject);
    finding.failure = Failures.unwrap(failure);
    finding.readingDigest = readingDigest;
    return finding;
  }

  public StatsTarget target() {
    return subject;
  }

  /** A location that does not exist measures as empty; {@link #presence} says if that is sure. */
  public Optional<Measurement> measurement() {
    return Optional.ofNullable(measurement);
  }

  public Presence presence() {
    return presence;
  }

  /**
   * How the reading of files ended. That is the measurement's count, unless a known count has stood
   * while the files were read for their decoded size.
   */
  public RowCount read() {
    return read;
  }

  /** Whether the location or the read options are no longer those of the fingerprint. */
  public boolean isRedefined() {
    return subject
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
