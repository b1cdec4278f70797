package io.freshstats.files;

import io.freshstats.formats.Formats;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.settings.Settings;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsDecision;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * Works out what must be read of a listed target. Nothing must be read if the catalog already holds
 * the count and decoded size of these very files, or if no count is possible.
 */
final class CountPlan {
  /** The files of one location that can be held in memory for counting. */
  static final int MAX_COUNTED_FILES = 250_000;

  /** What the first request for a footer asks for, which is the only one for most files. */
  private static final long FOOTER_BYTES = 64 * 1024;

  private final Listing listing;
  private final StatsTarget target;
  private final OpenGate gate;
  private final boolean decodes;
  private Measurement measurement;
  private @Nullable Format format;

  CountPlan(
      StatsTarget target,
      Listing listing,
      ReadOptions options,
      Settings settings,
      Configuration configuration) {
    Storage storage = target.storage();
    Format known = null;
    String declined = "";
    try {
      known = formatOf(storage, settings, configuration);
    } catch (UncountableException e) {
      declined = String.valueOf(e.getMessage());
    }
    Measurement sized = listing.uncounted(readingDigest(storage, known));
    RowCount unread = RowCount.DISABLED;
    if (settings.countRows()) {
      unread =
          known == null
              ? RowCount.declined(declined)
              : withoutReading(known, sized, settings.countBudget());
    }
    StatsDecision decision = StatsPolicy.decide(target, sized);
    RowCount rows = settings.countRows() ? decision.storedCount().orElse(unread) : unread;

    this.listing = listing;
    this.decodes = options.wantsDecodedSize(sized.size());
    Optional<DecodedSize> decoded = decision.storedDecodedSize();
    if (decodes
        && unread.state() == RowCount.State.PENDING
        && known != null
        && !known.readsWholeFile()
        && target.hasCollections()) {
      // Release 0.2.0 did not record the elements. The footers have them, and cost little to read.
      decoded = decoded.filter(size -> size.isAssumed() || size.elements().isPresent());
    }
    if (decodes && !decoded.isPresent()) {
      decoded = decodedWithoutReading(sized, unread.state() == RowCount.State.PENDING);
    }
    Measurement settled = sized.withRows(rows).withDecodedSize(decoded);
    boolean wanted =
        rows.state() == RowCount.State.PENDING || (decodes && !settled.decodedSize().isPresent());
    Format toRead = wanted && settings.countRows() ? known : null;
    this.target = target;
    this.gate = options.gate;
    this.measurement = settled;
    this.format = toRead;
  }

  /**
   * Asks the {@link OpenGate} whether the files may be read, and gives the reading up if not. The
   * gate may charge a budget, so this is called once, and only for a plan that will be carried out.
   */
  CountPlan askGate() {
    if (format != null
        && !gate.admits(
            target, measurement, listing.oldestFile(), bytesToRead(format, measurement))) {
      measurement = measurement.leftUnopened();
      format = null;
    }
    return this;
  }

  /**
   * The format that counts these files. Throws if there is none, or the read options are not
   * allowed.
   */
  private static Format formatOf(Storage storage, Settings settings, Configuration configuration)
      throws UncountableException {
    Format format = Formats.of(storage, configuration);
    Optional<String> unusual = Formats.unusualOption(storage);
    if (unusual.isPresent() && !settings.allowsUnusualOptions()) {
      throw new UncountableException(
          "the value of "
              + unusual.get()
              + " is not a customary one, and hive.freshstats.unusual.options is false");
    }
    return format;
  }

  /** Estimates the bytes that a count reads: whole files, or only their footers. */
  private static long bytesToRead(Format format, Measurement sized) {
    return format.readsWholeFile()
        ? sized.size()
        : Math.min(sized.size(), sized.files() * FOOTER_BYTES);
  }

  /** A digest of all that decides a count, other than the files. */
  static int readingDigest(Storage storage, Settings settings, Configuration configuration) {
    try {
      return readingDigest(storage, formatOf(storage, settings, configuration));
    } catch (UncountableException e) {
      return readingDigest(storage, (Format) null);
    }
  }

  private static int readingDigest(Storage storage, @Nullable Format format) {
    String reading = format == null ? storage.format() : format.signature();
    return (int) Digest.of(storage.location(), Digest.of(reading));
  }

  /** The count as far as it is known without opening a file: 0, declined, or pending. */
  private static RowCount withoutReading(Format format, Measurement sized, long budget) {
    if (sized.files() == 0) {
      return RowCount.exact(0);
    }
    if (sized.files() > MAX_COUNTED_FILES) {
      return RowCount.declined("there are more than " + MAX_COUNTED_FILES + " files");
    }
    if (format.readsWholeFile() && sized.size() > budget) {
      return RowCount.declined(
          "reading " + sized.size() + " bytes would exceed hive.freshstats.count.budget");
    }
    return RowCount.PENDING;
  }

  /**
   * The decoded size of plain text, or an assumed one for files that may not be read; else empty.
   */
  private Optional<DecodedSize> decodedWithoutReading(Measurement sized, boolean mayRead) {
    if (listing.isPlainText()) {
      return Optional.of(DecodedSize.of(sized.size(), 0));
    }
    return mayRead ? Optional.empty() : Optional.of(DecodedSize.assumedFor(sized.size()));
  }

  Listing listing() {
    return listing;
  }

  /** The measurement so far, whose count is pending if files must be read for it. */
  Measurement measurement() {
    return measurement;
  }

  /** The format to read the files in, if they must be read. */
  Optional<Format> formatToRead() {
    return Optional.ofNullable(format);
  }

  /** Whether files that are read should give their decoded size too. */
  boolean decodes() {
    return decodes;
  }

  /** Whether a decoded size is wanted that only the files can give. */
  boolean lacksDecodedSize() {
    return decodes && !measurement.decodedSize().isPresent();
  }

  /**
   * The measurement with what reading the files found. A read that failed erases nothing that was
   * known.
   */
  Measurement completedWith(FileCounts read) {
    boolean answered =
        read.rows.state() == RowCount.State.EXACT
            || measurement.rows().state() == RowCount.State.PENDING;
    Optional<DecodedSize> decoded =
        read.decodedSize.filter(it -> !it.isAssumed() || !listing.isPlainText());
    return measurement
        .withRows(answered ? read.rows : measurement.rows())
        .withDecodedSize(decoded.isPresent() ? decoded : measurement.decodedSize());
  }
}
