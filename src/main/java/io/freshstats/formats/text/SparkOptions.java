package io.freshstats.formats.text;

import com.google.common.collect.ImmutableSortedSet;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.Storage;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The options of a Spark data source, read by Spark's rules. A value that Spark rejects is refused
 * here too.
 */
public final class SparkOptions {
  /** What Spark does with a record that it cannot parse. */
  enum Mode {
    PERMISSIVE,
    DROPMALFORMED,
    FAILFAST
  }

  /**
   * Options that every text source accepts. Each either is handled by the formats or does not
   * change the count of a readable file.
   */
  private static final Set<String> COMMON =
      names(
          "path recursiveFileLookup pathGlobFilter basePath ignoreCorruptFiles ignoreMissingFiles"
              + " compression codec maxRecordsPerFile partitionOverwriteMode mergeSchema"
              + " overwriteSchema timeZone locale dateFormat timestampFormat timestampNTZFormat"
              + " enableDateTimeParsingFallback inferSchema samplingRatio columnNameOfCorruptRecord"
              + " header mode multiLine encoding charset lineSep");

  /** Options reach Hadoop's configuration too, where these change what the line reader returns. */
  private static final Set<String> HADOOP_READER_SETTINGS =
      names(HiveTextFormat.MAX_LINE_LENGTH_KEY + " io.compression.codecs");

  private final Storage storage;

  public SparkOptions(Storage storage) {
    this.storage = storage;
  }

  /** Splits option names at spaces, into a set that ignores case. */
  static Set<String> names(String names) {
    return ImmutableSortedSet.copyOf(
        String.CASE_INSENSITIVE_ORDER, Arrays.asList(names.split(" ")));
  }

  /**
   * Refuses an unknown option, because a later Spark may use it to drop rows. Names with a dot are
   * allowed unless they affect the line reader: they are Hadoop's or Hive's, such as the
   * serialization.format that every table has.
   */
  void allowOnly(Set<String> ofSource) throws UncountableException {
    for (String name : storage.options().keySet()) {
      boolean allowed =
          name.contains(".")
              ? !HADOOP_READER_SETTINGS.contains(name)
              : COMMON.contains(name) || ofSource.contains(name);
      if (!allowed) {
        throw new UncountableException("option " + name + " is not supported");
      }
    }
  }

  /** The value of the first of an option's names that is set. */
  Optional<String> text(String... names) {
    return Stream.of(names).map(storage.options()::get).filter(value -> value != null).findFirst();
  }

  public boolean flag(String name, boolean otherwise) throws UncountableException {
    String value = text(name).orElse(String.valueOf(otherwise));
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw invalid(name, "true or false");
    }
    return Boolean.parseBoolean(value);
  }

  int number(String name, int otherwise) throws UncountableException {
    try {
      return text(name).map(Integer::parseInt).orElse(otherwise);
    } catch (NumberFormatException e) {
      throw invalid(name, "a number");
    }
  }

  /** One character, where an empty value stands for NUL. */
  char character(String name, char otherwise) throws UncountableException {
    String value = text(name).orElse(String.valueOf(otherwise));
    if (value.length() > 1) {
      throw invalid(name, "one character");
    }
    return value.isEmpty() ? '\0' : value.charAt(0);
  }

  Optional<Charset> charset(String... names) throws UncountableException {
    try {
      return text(names).map(Charset::forName);
    } catch (IllegalArgumentException e) {
      throw invalid(names[0], "a known encoding");
    }
  }

  Delimiter lineSeparator(Charset charset) throws UncountableException {
    Optional<String> separator = text("lineSep");
    return separator.isPresent() ? Delimiter.of(separator.get(), charset) : Delimiter.DEFAULT;
  }

  /** Returns the mode. As in Spark, an unknown mode means PERMISSIVE. */
  Mode mode() {
    String value = text("mode").orElse("");
    return Stream.of(Mode.values())
        .filter(mode -> mode.name().equalsIgnoreCase(value))
        .findFirst()
        .orElse(Mode.PERMISSIVE);
  }

  UncountableException invalid(String name, String allowed) {
    return new UncountableException(
        "option " + name + " is '" + text(name).orElse("") + "', not " + allowed);
  }
}
