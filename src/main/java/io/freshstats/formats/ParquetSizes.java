package io.freshstats.formats;

import io.freshstats.formats.ParquetSchema.Leaf;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Estimates a Parquet file's decoded size from its footer and some of its dictionaries. */
final class ParquetSizes {
  /** Bounds the memory for a huge footer. Further chunks are judged by the footer alone. */
  private static final int MAX_HELD_CHUNKS = 8192;

  private final ParquetSchema schema = new ParquetSchema();
  private final ColumnSizes sizes = new ColumnSizes();
  private final Map<ParquetChunk, Leaf> held = new LinkedHashMap<>();
  private boolean known = true;

  void readSchema(ThriftReader thrift) throws IOException {
    thrift.readList(ThriftReader.STRUCT, () -> schema.readElement(thrift));
  }

  /** Takes the chunk at a position within its row group. */
  void add(long position, ParquetChunk chunk) {
    if (position >= schema.leaves().size() || chunk.values() < 0) {
      known = false;
      return;
    }
    Leaf leaf = schema.leaves().get((int) position);
    sizes.add(
        leaf.topLevel,
        chunk.values() * leaf.bytesPerValue + chunk.nonNullValues() * leaf.bytesPerNonNull);
    if (leaf.isString && chunk.needsDictionary() && held.size() < MAX_HELD_CHUNKS) {
      held.put(chunk, leaf);
    } else if (leaf.isString) {
      sizes.add(leaf.topLevel, chunk.stringBytes());
    }
  }

  Optional<DecodedSize> estimate(long rows, ParquetDictionaries dictionaries) throws IOException {
    if (!known || !schema.isComplete()) {
      return Optional.empty();
    }
    for (Leaf leaf : schema.leaves()) {
      sizes.add(leaf.topLevel, rows * leaf.bytesPerRow);
    }
    Map<ParquetChunk, Double> measured = dictionaries.measure(held);
    Map<Leaf, Double> lengths = new HashMap<>();
    List<Map.Entry<ParquetChunk, Leaf>> unmeasured = new ArrayList<>();
    for (Map.Entry<ParquetChunk, Leaf> entry : held.entrySet()) {
      ParquetChunk chunk = entry.getKey();
      Double bytes = measured.get(chunk);
      if (bytes == null) {
        unmeasured.add(entry);
      } else {
        sizes.add(entry.getValue().topLevel, chunk.stringBytes(bytes));
        lengths.merge(entry.getValue(), bytes / chunk.nonNullValues(), Math::max);
      }
    }
    for (Map.Entry<ParquetChunk, Leaf> entry : unmeasured) {
      ParquetChunk chunk = entry.getKey();
      Double length = lengths.get(entry.getValue());
      sizes.add(
          entry.getValue().topLevel,
          length == null ? chunk.stringBytes() : chunk.stringBytesLike(length));
    }
    return Optional.of(sizes.toDecodedSize());
  }
}
