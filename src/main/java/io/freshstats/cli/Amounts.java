package io.freshstats.cli;

import io.freshstats.settings.Units;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of options that carry a unit. */
public final class Amounts {
  private Amounts() {}

  static final class Time implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return Units.duration(text).orElseThrow(() -> refusal(text, Units.DURATION));
    }
  }

  /** A bare number is bytes, as in Spark's settings. */
  public static final class Size implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return Units.bytes(text.matches("\\d+") ? text + "B" : text)
          .orElseThrow(() -> refusal(text, Units.SIZE));
    }
  }

  private static TypeConversionException refusal(String text, String wanted) {
    return new TypeConversionException("'" + text + "' is not " + wanted);
  }
}
