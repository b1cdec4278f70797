package io.freshstats.spark.bridge;

import static java.util.Collections.emptyList;

import io.freshstats.columns.Collector;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.types.UTF8String;

/** A column of a type that gets statistics, and how its values go into a sketch and come out. */
public final class Column implements Serializable {
  /** The types, named as Spark's SQL names them. */
  enum Kind {
    BOOLEAN,
    TINYINT,
    SMALLINT,
    INT,
    BIGINT,
    DATE,
    TIMESTAMP,
    FLOAT,
    DOUBLE,
    DECIMAL,
    STRING,
    BINARY
  }

  /** Stored sketches hold hashes made with this seed. */
  private static final long SEED = 42;

  private static final int LONG_DIGITS = 18;

  /** A parameter's key has 256 characters in the metastore, and the name is only part of it. */
  private static final int LONGEST_NAME = 200;

  private final String name;
  private final int position;
  private final boolean partitioning;
  final DataType type;
  final Kind kind;
  final int precision;
  final int scale;

  /** The position counts among the data columns, or among the partition columns. */
  Column(StructField field, int position, boolean partitioning) {
    this.name = field.name();
    this.position = position;
    this.partitioning = partitioning;
    this.type = field.dataType();
    this.kind = kindOf(type).orElseThrow(IllegalArgumentException::new);
    this.precision = kind == Kind.DECIMAL ? ((DecimalType) type).precision() : 0;
    this.scale = kind == Kind.DECIMAL ? ((DecimalType) type).scale() : 0;
  }

  private static Optional<Kind> kindOf(DataType type) {
    String name = type.simpleString().replaceFirst("\\(\\d+,\\d+\\)$", "");
    return Arrays.stream(Kind.values())
        .filter(kind -> kind.name().equalsIgnoreCase(name))
        .findFirst();
  }

  /** Why a field gets no statistics, if it gets none. */
  static Optional<String> objection(StructField field) {
    String type = field.dataType().simpleString();
    if (type.equals("timestamp_ntz")) {
      return Optional.of("Spark's planner fails on statistics of a timestamp_ntz");
    }
    if (!kindOf(field.dataType()).isPresent()) {
      return Optional.of("its type " + type + " is not supported");
    }
    return field.name().length() > LONGEST_NAME
        ? Optional.of("its name is too long for the metastore")
        : Optional.empty();
  }

  public String name() {
    return name;
  }

  public int position() {
    return position;
  }

  public boolean isPartitioning() {
    return partitioning;
  }

  boolean hasLength() {
    return kind == Kind.STRING || kind == Kind.BINARY;
  }

  boolean isFloating() {
    return kind == Kind.FLOAT || kind == Kind.DOUBLE;
  }

  public Collector newCollector() {
    return new Collector(scale);
  }

  /** Adds one field of a row, as the value of so many rows. */
  public void collect(InternalRow row, int field, long rows, Collector into) {
    if (row.isNullAt(field)) {
      into.addNull(rows);
      return;
    }
    switch (kind) {
      case BOOLEAN:
        into.addLong(row.getBoolean(field) ? 1 : 0, rows);
        break;
      case TINYINT:
        into.addLong(row.getByte(field), rows);
        break;
      case SMALLINT:
        into.addLong(row.getShort(field), rows);
        break;
      case INT:
      case DATE:
        into.addLong(row.getInt(field), rows);
        break;
      case BIGINT:
      case TIMESTAMP:
        into.addLong(row.getLong(field), rows);
        break;
      case FLOAT:
        into.addDouble(row.getFloat(field), rows);
        break;
      case DOUBLE:
        into.addDouble(row.getDouble(field), rows);
        break;
      case DECIMAL:
        Decimal decimal = row.getDecimal(field, precision, scale);
        if (precision <= LONG_DIGITS) {
          into.addLong(decimal.toUnscaledLong(), rows);
        } else {
          into.addDecimal(decimal.toJavaBigDecimal(), rows);
        }
        break;
      case STRING:
        UTF8String text = row.getUTF8String(field);
        into.addHashed(XXH64.hashUTF8String(text, SEED), text.numChars(), rows);
        break;
      case BINARY:
        UTF8String bytes = UTF8String.fromBytes(row.getBinary(field));
        into.addHashed(XXH64.hashUTF8String(bytes, SEED), bytes.numBytes(), rows);
        break;
    }
  }

  /** A bound of a sketch as Spark holds such a value. */
  Object toSpark(BigDecimal bound) {
    switch (kind) {
      case BOOLEAN:
        return bound.signum() != 0;
      case TINYINT:
        return bound.byteValue();
      case SMALLINT:
        return bound.shortValue();
      case INT:
      case DATE:
        return bound.intValue();
      case FLOAT:
        return bound.floatValue();
      case DOUBLE:
        return bound.doubleValue();
      case DECIMAL:
        return Decimal.apply(bound);
      default:
        return bound.longValue();
    }
  }

  /** The least and the greatest value of the type; none for one that has no finite range. */
  List<BigDecimal> range() {
    switch (kind) {
      case BOOLEAN:
        return range(0, 1);
      case TINYINT:
        return range(Byte.MIN_VALUE, Byte.MAX_VALUE);
      case SMALLINT:
        return range(Short.MIN_VALUE, Short.MAX_VALUE);
      case INT:
        return range(Integer.MIN_VALUE, Integer.MAX_VALUE);
      case BIGINT:
        return range(Long.MIN_VALUE, Long.MAX_VALUE);
      case DATE:
        // The years 1 to 9999, which are Spark's range for both.
        return range(-719_162, 2_932_896);
      case TIMESTAMP:
        return range(-62_135_596_800_000_000L, 253_402_300_799_999_999L);
      case DECIMAL:
        BigDecimal most =
            new BigDecimal(BigInteger.TEN.pow(precision).subtract(BigInteger.ONE), scale);
        return Arrays.asList(most.negate(), most);
      default:
        return emptyList();
    }
  }

  private static List<BigDecimal> range(long least, long greatest) {
    return Arrays.asList(BigDecimal.valueOf(least), BigDecimal.valueOf(greatest));
  }
}
