package io.freshstats.spark.shim;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.auto.value.AutoValue;
import io.freshstats.columns.Collector;
import io.freshstats.columns.ColumnType;
import io.freshstats.columns.ReadConditions;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** A column of a type that gets statistics, and how its values go into a sketch and come out. */
@AutoValue
public abstract class Column implements Serializable {
  /** Stored sketches hold hashes made with this seed. */
  private static final long SEED = 42;

  private static final int LONG_DIGITS = 18;

  /** A parameter's key has 256 characters in the metastore, and the name is only part of it. */
  private static final int MAX_NAME_LENGTH = 200;

  public abstract String name();

  /** The index among the data columns, or among the partition columns for a partition column. */
  public abstract int position();

  public abstract boolean isPartitioning();

  public abstract DataType sparkType();

  abstract ColumnType type();

  /** What decides the values of a data column. A partition column has no conditions. */
  public abstract ReadConditions conditions();

  /** The id under which the store keeps the sketches of a data column. */
  public long id() {
    return conditions().id();
  }

  /**
   * Returns the id that this column had at another position, if its position is one of its
   * conditions.
   */
  public long idAt(int otherPosition) {
    return conditions().with(TableReader.POSITION, Integer.toString(otherPosition)).id();
  }

  static Column of(
      StructField field, int position, boolean partitioning, ReadConditions conditions) {
    ColumnType type = ColumnType.parse(field.dataType().simpleString()).get();
    return new AutoValue_Column(
        field.name(), position, partitioning, field.dataType(), type, conditions);
  }

  /** Why a field gets no statistics, if it gets none. */
  static Optional<String> whyUnsupported(StructField field) {
    String type = field.dataType().simpleString();
    if (type.equals("timestamp_ntz")) {
      return Optional.of("Spark's planner fails on statistics of a timestamp_ntz");
    }
    if (!ColumnType.parse(type).isPresent()) {
      return Optional.of("its type " + type + " is not supported");
    }
    return field.name().length() > MAX_NAME_LENGTH
        ? Optional.of("its name is too long for the metastore")
        : Optional.empty();
  }

  /** The ids of the data columns among these; partition columns are left out. */
  public static Set<Long> dataIds(Collection<Column> columns) {
    return columns.stream()
        .filter(column -> !column.isPartitioning())
        .map(Column::id)
        .collect(toImmutableSet());
  }

  /**
   * Whether sketches hold the column's least and greatest value. Strings and binaries have none.
   */
  public boolean hasBounds() {
    return !type().hasLength();
  }

  public Collector newCollector() {
    return new Collector(type().scale());
  }

  /** Adds one field of a row to the collector, counting its value {@code rows} times. */
  public void collect(InternalRow row, int field, long rows, Collector into) {
    if (row.isNullAt(field)) {
      into.addNull(rows);
      return;
    }
    switch (type().kind()) {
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
        Decimal decimal = row.getDecimal(field, type().precision(), type().scale());
        if (type().precision() <= LONG_DIGITS) {
          into.addLong(decimal.toUnscaledLong(), rows);
        } else {
          into.addDecimal(decimal.toJavaBigDecimal(), rows);
        }
        break;
      case STRING:
        UTF8String text = row.getUTF8String(field);
        into.addHashed(XXH64.hashUTF8String(text, SEED), lengthOf(text), rows);
        break;
      case BINARY:
        UTF8String bytes = UTF8String.fromBytes(row.getBinary(field));
        into.addHashed(XXH64.hashUTF8String(bytes, SEED), bytes.numBytes(), rows);
        break;
    }
  }

  /**
   * Counts characters. Spark does that a byte at a time, whereas ASCII shows in eight bytes at
   * once.
   */
  private static int lengthOf(UTF8String text) {
    long bits = 0;
    int checked = 0;
    for (; Platform.unaligned() && checked + Long.BYTES <= text.numBytes(); checked += Long.BYTES) {
      bits |= Platform.getLong(text.getBaseObject(), text.getBaseOffset() + checked);
    }
    for (; checked < text.numBytes(); checked++) {
      bits |= Platform.getByte(text.getBaseObject(), text.getBaseOffset() + checked);
    }
    return (bits & 0x8080808080808080L) == 0 ? text.numBytes() : text.numChars();
  }

  /** Converts a sketch's minimum or maximum to Spark's internal value for this column's type. */
  public Object toSpark(BigDecimal bound) {
    switch (type().kind()) {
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
}
