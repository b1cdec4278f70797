package io.freshstats.stats;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What we record beside a fingerprint, in a parameter of its own so that a release which knows only
 * the fingerprint can share the database. It names the fingerprint's digests, and is void beside
 * any other.
 *
 * <p>Format 1 is {@code 1:FILES:READING} and then {@code ;name} or {@code ;name=N,N} for each
 * {@link Field}. Unknown names are ignored.
 */
public final class Supplement {
  /** The names, in lower case, are part of the stored format. */
  enum Field {
    /** A partition's {@link DecodedSize}: the total, and the largest column. */
    DECODED(2),
    /** The same, where the files could not be asked. */
    ASSUMED(2),
    /** A {@code numRows} that another engine wrote. */
    FOREIGN(1),
    /** The {@code rawDataSize}, and then the value, rows and bytes that it was scaled from. */
    RAW(4),
    /** The {@code rawDataSize} is ours. */
    OWN_RAW(0),
    /** The partition has no count, and none is coming. */
    UNCOUNTED(0),
    /** The size that the broadcast guard gave the table, where that is not its bytes on disk. */
    PLANNED(1),
    /** The table's counted partitions are so much smaller than the rest that they would mislead. */
    SKEWED(0),
    /** The time of the write after which the size is suppressed, until all has been listed. */
    SUPPRESSED(1),
    /** Its files, or those of some of its partitions, were left unopened. */
    UNOPENED(0),
    /** The time when its files were admitted for a read that has not succeeded yet. */
    DUE(1),
    /** The most elements that one array or map column of a partition has, over all its rows. */
    ELEMENTS(1),
    /** Only we have given the partition or unpartitioned table a {@code totalSize}. */
    OWN_SIZE(0),
    /** Another engine had given the partitioned table this very {@code totalSize}. */
    FOREIGN_SIZE(0),
    /** Spark's ANALYZE had stored this very size under Spark's own key. */
    ANALYZED_SIZE(0);

    private final int numbers;
    private final String key = name().toLowerCase(Locale.ROOT);

    Field(int numbers) {
      this.numbers = numbers;
    }
  }

  static final Supplement NONE = new Supplement();

  private static final Pattern FIELD = Pattern.compile(";([a-z_]+)(?:=([\\d,]+))?");

  private final Map<Field, long[]> fields = new EnumMap<>(Field.class);

  private Supplement() {}

  /** The supplement in the text, if that belongs to a fingerprint of this measurement. */
  static Supplement parse(@Nullable String text, Measurement fingerprinted) {
    if (text == null || !text.startsWith(header(fingerprinted) + ";")) {
      return NONE;
    }
    Supplement parsed = new Supplement();
    try {
      for (Matcher found = FIELD.matcher(text); found.find(); ) {
        String list = found.group(2);
        long[] numbers =
            list == null
                ? new long[0]
                : Arrays.stream(list.split(",", -1)).mapToLong(Long::parseLong).toArray();
        for (Field field : Field.values()) {
          if (field.key.equals(found.group(1)) && field.numbers == numbers.length) {
            parsed.fields.put(field, numbers);
          }
        }
      }
    } catch (NumberFormatException damaged) {
      return NONE;
    }
    return parsed;
  }

  /**
   * The text to store beside a fingerprint of this measurement; none if there is nothing to say.
   */
  Optional<String> format(Measurement fingerprinted) {
    StringBuilder text = new StringBuilder(header(fingerprinted));
    fields.forEach(
        (field, numbers) ->
            text.append(';')
                .append(field.key)
                .append(numbers.length == 0 ? "" : "=")
                .append(Arrays.stream(numbers).mapToObj(Long::toString).collect(joining(","))));
    return fields.isEmpty() ? Optional.empty() : Optional.of(text.toString());
  }

  private static String header(Measurement measured) {
    return "1:"
        + Long.toHexString(measured.filesDigest())
        + ":"
        + Integer.toHexString(measured.readingDigest());
  }

  Supplement with(Field field, long... numbers) {
    Supplement copy = new Supplement();
    copy.fields.putAll(fields);
    copy.fields.put(field, numbers);
    return copy;
  }

  Supplement without(Field field) {
    Supplement copy = with(field);
    copy.fields.remove(field);
    return copy;
  }

  Supplement withIf(boolean condition, Field field, long... numbers) {
    return condition ? with(field, numbers) : this;
  }

  Supplement with(DecodedSize decoded) {
    Field field = decoded.isAssumed() ? Field.ASSUMED : Field.DECODED;
    return with(field, decoded.total(), decoded.largestColumn())
        .withIf(decoded.elements().isPresent(), Field.ELEMENTS, decoded.elements().orElse(0));
  }

  boolean has(Field field) {
    return fields.containsKey(field);
  }

  Optional<long[]> numbers(Field field) {
    return Optional.ofNullable(fields.get(field));
  }

  /** The field's first number. */
  OptionalLong number(Field field) {
    long[] numbers = fields.get(field);
    return numbers == null ? OptionalLong.empty() : OptionalLong.of(numbers[0]);
  }

  public Optional<DecodedSize> decodedSize() {
    boolean assumed = has(Field.ASSUMED);
    return numbers(assumed ? Field.ASSUMED : Field.DECODED)
        .map(it -> DecodedSize.of(it[0], it[1], assumed, number(Field.ELEMENTS)));
  }

  /** Whether there are files that a reader of the table would have opened. */
  public boolean isUnopened() {
    return has(Field.UNOPENED);
  }

  /** Since when, in milliseconds since 1970, a read of the files has been put off or failing. */
  public OptionalLong dueSince() {
    return number(Field.DUE);
  }

  /** Whether the partitions' counts are kept out of {@code numRows}. */
  public boolean isSkewed() {
    return has(Field.SKEWED);
  }
}
