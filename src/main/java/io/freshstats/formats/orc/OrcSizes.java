package io.freshstats.formats.orc;

import static io.freshstats.formats.core.ColumnSizes.ARRAY_HEADER_BYTES;
import static io.freshstats.formats.core.ColumnSizes.PADDING_BYTES;
import static io.freshstats.formats.core.ColumnSizes.WORD_BYTES;

import io.freshstats.formats.core.ColumnSizes;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** Estimates an ORC file's decoded size from the types and column statistics in its footer. */
final class OrcSizes {
  // Field numbers of orc_proto.proto.
  private static final int TYPE_KIND = 1;
  private static final int TYPE_SUBTYPES = 2;
  private static final int TYPE_PRECISION = 5;
  private static final int STATISTICS_VALUES = 1;
  private static final int STATISTICS_STRING = 4;
  private static final int STATISTICS_BINARY = 8;
  private static final int STATISTICS_COLLECTION = 12;
  private static final int STRING_MAXIMUM = 2;
  private static final int STRING_SUM = 3;
  private static final int STRING_UPPER_BOUND = 5;
  private static final int BINARY_SUM = 1;
  private static final int COLLECTION_TOTAL_CHILDREN = 3;

  private static final int MAX_COMPACT_PRECISION = 18;

  /** In the order of Type.Kind in orc_proto.proto, each with its width as an array's element. */
  private enum Kind {
    BOOLEAN(1),
    BYTE(1),
    SHORT(2),
    INT(4),
    LONG(8),
    FLOAT(4),
    DOUBLE(8),
    STRING(8),
    BINARY(8),
    TIMESTAMP(8),
    LIST(8),
    MAP(8),
    STRUCT(8),
    UNION(8),
    DECIMAL(8),
    DATE(4),
    VARCHAR(8),
    CHAR(8),
    INSTANT(8);

    private static final Kind[] ALL = values();

    private final int width;

    Kind(int width) {
      this.width = width;
    }
  }

  private static final class Column {
    Kind kind = Kind.BOOLEAN;
    long children;
    long childrenSeen;
    long precision;

    // Negative unless the statistics state them.
    long values = -1;
    long bytes = -1;
    long elements = -1;
  }

  /** The columns in pre-order, which is the order of the footer's types and statistics. */
  private final List<Column> columns = new ArrayList<>();

  private int statisticsRead;
  private boolean hasEstimate = true;

  /** Gives up the estimate. An encrypted column's statistics describe its mask and not its data. */
  void discardEstimate() {
    hasEstimate = false;
  }

  void readType(ProtobufReader type) throws IOException {
    Column column = new Column();
    while (type.nextField()) {
      if (type.isNumber(TYPE_KIND)) {
        long kind = type.readNumber();
        // Later kinds, such as geometries, are stored as binaries.
        column.kind = kind < Kind.ALL.length ? Kind.ALL[(int) kind] : Kind.BINARY;
      } else if (type.isNumber(TYPE_PRECISION)) {
        column.precision = type.readNumber();
      } else if (type.isDelimited(TYPE_SUBTYPES)) {
        for (ProtobufReader packed = type.enter(); packed.hasMore(); column.children++) {
          packed.readNumber();
        }
      } else if (type.isNumber(TYPE_SUBTYPES)) {
        column.children++;
      }
    }
    if (columns.size() < ColumnSizes.MAX_COLUMNS) {
      columns.add(column);
    } else {
      hasEstimate = false;
    }
  }

  void readStatistics(ProtobufReader statistics) throws IOException {
    Column column = statisticsRead < columns.size() ? columns.get(statisticsRead++) : new Column();
    while (statistics.nextField()) {
      if (statistics.isNumber(STATISTICS_VALUES)) {
        column.values = statistics.readNumber();
      } else if (statistics.isDelimited(STATISTICS_STRING)) {
        column.bytes = readStringSum(statistics.enter());
      } else if (statistics.isDelimited(STATISTICS_BINARY)) {
        column.bytes = readField(statistics.enter(), BINARY_SUM, /* signed= */ true);
      } else if (statistics.isDelimited(STATISTICS_COLLECTION)) {
        column.elements =
            readField(statistics.enter(), COLLECTION_TOTAL_CHILDREN, /* signed= */ false);
      }
    }
  }

  private static long readStringSum(ProtobufReader strings) throws IOException {
    long sum = -1;
    boolean hasContent = false;
    while (strings.nextField()) {
      if (strings.isNumber(STRING_SUM)) {
        sum = strings.readSignedNumber();
      } else if (strings.isDelimited(STRING_MAXIMUM) || strings.isDelimited(STRING_UPPER_BOUND)) {
        hasContent |= strings.skipContent() > 0;
      }
    }
    return sum == 0 && hasContent ? -1 : sum;
  }

  private static long readField(ProtobufReader message, int field, boolean signed)
      throws IOException {
    long value = -1;
    while (message.nextField()) {
      if (message.isNumber(field)) {
        value = signed ? message.readSignedNumber() : message.readNumber();
      }
    }
    return value;
  }

  /**
   * Returns the estimate, or empty if a needed statistic is missing. The stored size is no
   * substitute, because dictionary encoding can shrink a column by any factor.
   */
  Optional<DecodedSize> estimate() {
    if (!hasEstimate) {
      return Optional.empty();
    }
    ColumnSizes sizes = new ColumnSizes();
    Deque<Column> parents = new ArrayDeque<>();
    int topLevel = 0;
    double mostElements = 0;
    for (Column column : columns) {
      while (!parents.isEmpty() && parents.getLast().childrenSeen == parents.getLast().children) {
        parents.removeLast();
      }
      Column parent = parents.peekLast();
      double bytes = parent == null && column.kind == Kind.STRUCT ? 0 : ownBytes(column);
      if (parent != null) {
        parent.childrenSeen++;
        if (parent.kind == Kind.LIST || parent.kind == Kind.MAP) {
          // A null element takes its slot too, and only the parent's statistics count those.
          double elements = Math.max(valueOrNaN(column.values), (double) parent.elements);
          bytes += elements * column.kind.width;
          mostElements = Math.max(mostElements, elements);
        } else if (parents.size() == 1) {
          topLevel++;
        }
      }
      sizes.add(topLevel, bytes);
      parents.addLast(column);
    }
    return Double.isNaN(sizes.total())
        ? Optional.empty()
        : Optional.of(sizes.toDecodedSize().withElements((long) mostElements));
  }

  /** The bytes that a column's values take outside their slots, not counting child columns. */
  private static double ownBytes(Column column) {
    double values = valueOrNaN(column.values);
    switch (column.kind) {
      case STRING:
      case VARCHAR:
      case CHAR:
      case BINARY:
        return column.values == 0 ? 0 : valueOrNaN(column.bytes) + values * PADDING_BYTES;
      case LIST:
        return values * ARRAY_HEADER_BYTES;
      case MAP:
        return values * (WORD_BYTES + 2 * ARRAY_HEADER_BYTES);
      case STRUCT:
      case UNION:
        return values * WORD_BYTES * (1 + column.children);
      case DECIMAL:
        boolean isWide = column.precision > MAX_COMPACT_PRECISION && column.values > 0;
        return isWide ? values * 2 * WORD_BYTES : 0;
      default:
        return 0;
    }
  }

  /** Returns NaN for a missing statistic, which makes the total NaN too. */
  private static double valueOrNaN(long statistic) {
    return statistic < 0 ? Double.NaN : (double) statistic;
  }
}
