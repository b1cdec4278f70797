package io.freshstats.formats.parquet;

import static io.freshstats.formats.core.ColumnSizes.ARRAY_HEADER_BYTES;
import static io.freshstats.formats.core.ColumnSizes.WORD_BYTES;
import static io.freshstats.formats.parquet.ThriftReader.I32;

import io.freshstats.formats.core.ColumnSizes;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * The leaves of a Parquet schema, in the order of a row group's chunks, and what each decodes to.
 */
final class ParquetSchema {
  // Field numbers of SchemaElement in parquet.thrift.
  private static final int TYPE = 1;
  private static final int TYPE_LENGTH = 2;
  private static final int REPETITION = 3;
  private static final int CHILDREN = 5;

  // Values of Type and of FieldRepetitionType.
  private static final int BOOLEAN = 0;
  private static final int INT32 = 1;
  private static final int FLOAT = 4;
  private static final int BYTE_ARRAY = 6;
  private static final int FIXED_LEN_BYTE_ARRAY = 7;
  private static final int REPEATED = 2;

  /** A primitive column. The bytes of a group itself are added to the group's first leaf. */
  static final class Leaf {
    int topLevel;
    boolean isString;

    /** Whether the leaf lies within an array or a map. */
    boolean isElement;

    /** The number of the leaf's values in the row groups read so far. */
    double values;

    double bytesPerRow;
    double bytesPerValue;
    double bytesPerNonNull;
  }

  private static final class Element {
    long type = -1;
    long typeLength;
    long childrenLeft;
    boolean repeated;
    boolean withinList;
  }

  final List<Leaf> leaves = new ArrayList<>();
  private final Deque<Element> parents = new ArrayDeque<>();
  private Leaf nextLeaf = new Leaf();
  private int topLevel;
  private long elements;

  boolean isComplete() {
    return elements > 0 && elements <= ColumnSizes.MAX_COLUMNS;
  }

  void readElement(ThriftReader thrift) throws IOException {
    Element element = new Element();
    thrift.enterStruct();
    while (thrift.nextField()) {
      if (thrift.fieldIs(TYPE, I32)) {
        element.type = thrift.readLong();
      } else if (thrift.fieldIs(TYPE_LENGTH, I32)) {
        element.typeLength = thrift.readLong();
      } else if (thrift.fieldIs(REPETITION, I32)) {
        element.repeated = thrift.readLong() == REPEATED;
      } else if (thrift.fieldIs(CHILDREN, I32)) {
        element.childrenLeft = thrift.readLong();
      }
    }
    if (++elements <= ColumnSizes.MAX_COLUMNS) {
      add(element);
    }
  }

  private void add(Element element) {
    while (!parents.isEmpty() && parents.getLast().childrenLeft <= 0) {
      parents.removeLast();
    }
    Element parent = parents.peekLast();
    if (parent == null) {
      // Some writers mark the root as repeated, although it is no list.
      element.repeated = false;
    } else {
      parent.childrenLeft--;
      element.withinList = parent.withinList || parent.repeated;
      boolean isTopLevel = parents.size() == 1;
      topLevel += isTopLevel ? 1 : 0;
      if (element.childrenLeft > 0) {
        addGroup(element, isTopLevel);
      } else if (element.type >= 0) {
        addLeaf(element, parent, isTopLevel);
      }
    }
    parents.addLast(element);
  }

  /** Adds a struct, a list's or map's wrapper, or the repeated group inside such a wrapper. */
  private void addGroup(Element group, boolean isTopLevel) {
    // A repeated group of several children is a map's entry: two arrays, not one.
    double header = group.repeated && group.childrenLeft > 1 ? 2 * ARRAY_HEADER_BYTES : WORD_BYTES;
    double bytes = header + (isTopLevel || group.repeated ? 0 : WORD_BYTES);
    if (group.withinList) {
      // The footer does not count a group's occurrences, but its first leaf has a value for each.
      nextLeaf.bytesPerValue += bytes;
    } else {
      nextLeaf.bytesPerRow += bytes;
    }
  }

  private void addLeaf(Element element, Element parent, boolean isTopLevel) {
    Leaf leaf = nextLeaf;
    leaf.topLevel = topLevel;
    leaf.isString = element.type == BYTE_ARRAY;
    leaf.isElement = element.repeated || element.withinList;
    if (element.repeated || parent.repeated) {
      leaf.bytesPerValue += elementWidth(element.type);
      leaf.bytesPerRow += element.repeated ? ARRAY_HEADER_BYTES : 0;
    } else if (!isTopLevel) {
      leaf.bytesPerValue += WORD_BYTES;
    }
    // Shorter fixed-length values are mostly decimals, which fit in their slot.
    if (element.type == FIXED_LEN_BYTE_ARRAY && element.typeLength > WORD_BYTES) {
      leaf.bytesPerNonNull = Math.ceil((double) element.typeLength / WORD_BYTES) * WORD_BYTES;
    }
    leaves.add(leaf);
    nextLeaf = new Leaf();
  }

  private static int elementWidth(long type) {
    if (type == BOOLEAN) {
      return 1;
    }
    return type == INT32 || type == FLOAT ? Integer.BYTES : WORD_BYTES;
  }
}
