package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The value of {@code freshstats.fingerprint}: which files we saw, and what we measured.
 *
 * <p>Format 1 is {@code 1:FILES:READING:SIZE:COUNT:ROWS:ANALYSIS[:DISPUTED]};
 * docs/stored-formats.md explains the fields. A value in any other format reads as no fingerprint.
 */
@AutoValue
public abstract class Fingerprint {
  /** Stands in for a fingerprint whose statistics were removed because they may be too small. */
  public static final String INVALIDATED = "1:withdrawn";

  private static final String NUMBER = "(\\d{1,18})";
  private static final Pattern FORMAT_1 =
      Pattern.compile(
          String.join(
              ":",
              "1",
              "([0-9a-f]{1,16})",
              "([0-9a-f]{1,8})",
              NUMBER,
              NUMBER,
              "(\\d{1,18}|[-?])",
              "([0-9a-f]{1,8})(?::(\\d{1,18}))?"));

  static Fingerprint of(Measurement measurement, int analysisDigest, OptionalLong disputedSince) {
    return new AutoValue_Fingerprint(measurement, analysisDigest, disputedSince);
  }

  public static Optional<Fingerprint> parse(@Nullable String text) {
    Matcher fields = FORMAT_1.matcher(text == null ? "" : text);
    if (!fields.matches()) {
      return Optional.empty();
    }
    Measurement measurement =
        new Measurement(
            Long.parseUnsignedLong(fields.group(1), 16),
            Integer.parseUnsignedInt(fields.group(2), 16),
            Long.parseLong(fields.group(3)),
            Long.parseLong(fields.group(4)),
            parseRows(fields.group(5)));
    String disputed = fields.group(7);
    return Optional.of(
        of(
            measurement,
            Integer.parseUnsignedInt(fields.group(6), 16),
            disputed == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(disputed))));
  }

  private static RowCount parseRows(String field) {
    switch (field) {
      case "?":
        return RowCount.PENDING;
      case "-":
        return RowCount.uncountable("an earlier refresh found a file that cannot be counted");
      default:
        return RowCount.exact(Long.parseLong(field));
    }
  }

  public abstract Measurement measurement();

  /** A digest of the results of Spark's ANALYZE that were stored beside this fingerprint. */
  abstract int analysisDigest();

  /**
   * Since when, in milliseconds since 1970, the files have contradicted another engine's
   * statistics.
   */
  abstract OptionalLong disputedSince();

  @Override
  public final String toString() {
    RowCount rows = measurement().rows();
    String unknown = rows.state() == RowCount.State.UNCOUNTABLE ? "-" : "?";
    return String.join(
        ":",
        "1",
        Long.toHexString(measurement().filesDigest()),
        Integer.toHexString(measurement().readingDigest()),
        Long.toString(measurement().size()),
        Long.toString(measurement().files()),
        rows.value().isPresent() ? Long.toString(rows.value().getAsLong()) : unknown,
        Integer.toHexString(analysisDigest())
            + (disputedSince().isPresent() ? ":" + disputedSince().getAsLong() : ""));
  }
}
