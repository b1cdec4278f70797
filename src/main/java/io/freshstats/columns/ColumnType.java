package io.freshstats.columns;

import static com.google.common.collect.ImmutableList.toImmutableList;
import static java.lang.Integer.parseInt;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableList;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A type whose columns get statistics, and what it says about their values. */
@AutoValue
public abstract class ColumnType implements Serializable {
  /** The types, named as Spark's SQL names them. */
  public enum Kind {
    BOOLEAN(0, 1),
    TINYINT(Byte.MIN_VALUE, Byte.MAX_VALUE),
    SMALLINT(Short.MIN_VALUE, Short.MAX_VALUE),
    INT(Integer.MIN_VALUE, Integer.MAX_VALUE),
    BIGINT(Long.MIN_VALUE, Long.MAX_VALUE),
    // The years 1 to 9999, which are Spark's range for both.
    DATE(-719_162, 2_932_896),
    TIMESTAMP(-62_135_596_800_000_000L, 253_402_300_799_999_999L),
    FLOAT,
    DOUBLE,
    DECIMAL,
    STRING,
    BINARY;

    private final ImmutableList<BigDecimal> range;

    Kind(long... range) {
      this.range = Arrays.stream(range).mapToObj(BigDecimal::valueOf).collect(toImmutableList());
    }
  }

  private static final Pattern NAME = Pattern.compile("([a-z]+)(?:\\((\\d+),(\\d+)\\))?");

  public abstract Kind kind();

  /** A decimal's precision; 0 for other types, as is the scale. */
  public abstract int precision();

  public abstract int scale();

  /** Parses a name such as {@code int} or {@code decimal(9,2)}; empty for an unsupported type. */
  public static Optional<ColumnType> parse(String text) {
    Matcher name = NAME.matcher(text);
    return Arrays.stream(Kind.values())
        .filter(kind -> name.matches() && kind.name().equalsIgnoreCase(name.group(1)))
        .filter(kind -> kind != Kind.DECIMAL || name.group(2) != null)
        .findFirst()
        .map(kind -> of(kind, name));
  }

  private static ColumnType of(Kind kind, Matcher name) {
    return kind == Kind.DECIMAL
        ? new AutoValue_ColumnType(kind, parseInt(name.group(2)), parseInt(name.group(3)))
        : new AutoValue_ColumnType(kind, 0, 0);
  }

  public boolean hasLength() {
    return kind() == Kind.STRING || kind() == Kind.BINARY;
  }

  /** How many different values of this type fit in a range of this width, including both ends. */
  public double valuesIn(double width) {
    if (kind() == Kind.FLOAT || kind() == Kind.DOUBLE) {
      return width == 0 ? 1 : Double.POSITIVE_INFINITY;
    }
    return Math.rint(width * Math.pow(10, scale())) + 1;
  }

  /**
   * Estimates the distinct values in each bin of a histogram, which no sketch provides. The
   * column's distinct values are spread as evenly as possible. A bin gets no more than it has rows,
   * and no more than fit between its ends. A boundary value counts in both of its bins.
   */
  public long[] spread(long distinct, double[] ends, double rowsPerBin) {
    double[] capacities = new double[ends.length - 1];
    Arrays.setAll(
        capacities, i -> Math.min(Math.ceil(rowsPerBin), valuesIn(ends[i + 1] - ends[i])));
    double level = level(capacities, distinct + capacities.length - 1.0);
    return Arrays.stream(capacities)
        .mapToLong(capacity -> Math.max(1, Math.round(Math.min(capacity, level))))
        .toArray();
  }

  /** Returns how many values each bin gets that is not filled to its capacity. */
  private static double level(double[] capacities, double distinct) {
    double[] ascending = Arrays.stream(capacities).sorted().toArray();
    double left = distinct;
    for (int full = 0; full < ascending.length; full++) {
      double share = left / (ascending.length - full);
      if (share <= ascending[full]) {
        return share;
      }
      left -= ascending[full];
    }
    return Double.POSITIVE_INFINITY;
  }

  /** The least and the greatest value of the type; none for one that has no finite range. */
  public List<BigDecimal> range() {
    if (kind() != Kind.DECIMAL) {
      return kind().range;
    }
    BigDecimal max =
        new BigDecimal(BigInteger.TEN.pow(precision()).subtract(BigInteger.ONE), scale());
    return Arrays.asList(max.negate(), max);
  }
}
