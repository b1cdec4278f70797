package io.freshstats.formats.parquet;

import io.freshstats.formats.core.ColumnSizes;
import io.freshstats.formats.io.FileTail;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.parquet.ParquetSchema.Leaf;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Estimates a Parquet file's decoded size from its footer and some of its dictionaries. */
final class ParquetSizes {
  /** Limits the heap for a huge footer. Further chunks are estimated from the footer alone. */
  private static final int MAX_KEPT_CHUNKS = 8192;

  private final ParquetSchema schema = new ParquetSchema();
  private final ColumnSizes sizes = new ColumnSizes();
  private final List<ParquetChunk> chunksNeedingDictionary = new ArrayList<>();
  private boolean hasEstimate = true;

  void readSchema(ThriftReader thrift) throws IOException {
    thrift.readList(ThriftReader.STRUCT, () -> schema.readElement(thrift));
  }

  /** Creates the chunk for a position in a row group. Fill it, and then pass it to {@link #add}. */
  ParquetChunk newChunk(long position) {
    hasEstimate &= position < schema.leaves.size();
    return new ParquetChunk(hasEstimate ? schema.leaves.get((int) position) : new Leaf());
  }

  void add(ParquetChunk chunk) {
    hasEstimate &= chunk.values() >= 0;
    Leaf leaf = chunk.leaf;
    leaf.values += (double) chunk.values();
    sizes.add(
        leaf.topLevel,
        chunk.values() * leaf.bytesPerValue + chunk.nonNullValues() * leaf.bytesPerNonNull);
    if (leaf.isString
        && chunk.needsDictionary()
        && chunksNeedingDictionary.size() < MAX_KEPT_CHUNKS) {
      chunksNeedingDictionary.add(chunk);
    } else if (leaf.isString) {
      sizes.add(leaf.topLevel, chunk.stringBytes());
    }
  }

  Optional<DecodedSize> estimate(long rows, Source file, FileTail tail, ReadBudget budget)
      throws IOException {
    if (!hasEstimate || !schema.isComplete()) {
      return Optional.empty();
    }
    double mostElements = 0;
    for (Leaf leaf : schema.leaves) {
      sizes.add(leaf.topLevel, rows * leaf.bytesPerRow);
      mostElements = Math.max(mostElements, leaf.isElement ? leaf.values : 0);
    }
    new ParquetDictionaries(file, tail, budget).measure(chunksNeedingDictionary);
    Map<Leaf, Double> lengths = new HashMap<>();
    for (ParquetChunk chunk : chunksNeedingDictionary) {
      if (chunk.measuredBytes >= 0) {
        sizes.add(chunk.leaf.topLevel, chunk.stringBytes(chunk.measuredBytes));
        lengths.merge(chunk.leaf, chunk.measuredBytes / chunk.nonNullValues(), Math::max);
      }
    }
    for (ParquetChunk chunk : chunksNeedingDictionary) {
      if (chunk.measuredBytes < 0) {
        Double length = lengths.get(chunk.leaf);
        sizes.add(
            chunk.leaf.topLevel,
            length == null ? chunk.stringBytes() : chunk.stringBytesLike(length));
      }
    }
    return Optional.of(sizes.toDecodedSize().withElements((long) mostElements));
  }
}
