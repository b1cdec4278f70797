package io.freshstats.formats.parquet;

import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.FileTail;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.parquet.ParquetSchema.Leaf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Fetches a Parquet file's dictionaries in few requests, starting with the columns that seem
 * largest.
 */
final class ParquetDictionaries {
  private static final int MAX_REQUESTS = 8;

  /** Enough for one dictionary, which writers limit to about 1 MiB before compression. */
  private static final int MAX_REQUEST_BYTES = 1280 * 1024;

  /** A gap that is cheaper to read through than to make another request for. */
  private static final int MAX_GAP_BYTES = 128 * 1024;

  /**
   * Limits the time spent inflating. Further dictionaries are estimated from their headers alone.
   */
  private static final long MAX_INFLATED_BYTES = 64L << 20;

  /** Dictionaries that one request fetches. */
  private static final class Range {
    final List<ParquetChunk> chunks = new ArrayList<>();
    final Set<Leaf> leaves = new HashSet<>();
    long start;
    long end;
    double guessedBytes;
  }

  private final Source file;
  private final FileTail tail;
  private final ReadBudget budget;

  private long inflated;

  ParquetDictionaries(Source file, FileTail tail, ReadBudget budget) {
    this.file = file;
    this.tail = tail;
    this.budget = budget;
  }

  /** Sets the measured bytes of each chunk whose dictionary can be read. */
  void measure(List<ParquetChunk> chunks) throws IOException {
    List<Range> ranges = coalesce(chunks);
    ranges.sort(Comparator.comparingDouble(range -> -range.guessedBytes));
    // Read one dictionary of every column before a second one of any column.
    List<Range> inOrder = new ArrayList<>();
    List<Range> repeats = new ArrayList<>();
    Set<Leaf> seen = new HashSet<>();
    for (Range range : ranges) {
      (seen.addAll(range.leaves) ? inOrder : repeats).add(range);
    }
    inOrder.addAll(repeats);
    int requests = 0;
    for (Range range : inOrder) {
      if (tail.contains(range.start) || requests++ < MAX_REQUESTS) {
        read(range);
      }
    }
  }

  private List<Range> coalesce(List<ParquetChunk> chunks) {
    List<ParquetChunk> byOffset = new ArrayList<>(chunks);
    byOffset.sort(Comparator.comparingLong(ParquetChunk::start));
    List<Range> ranges = new ArrayList<>();
    Range range = null;
    for (ParquetChunk chunk : byOffset) {
      long start = chunk.start();
      if (start <= 0 || start >= file.length()) {
        continue;
      }
      long end =
          Math.min(file.length(), start + Math.min(chunk.dictionaryExtent(), MAX_REQUEST_BYTES));
      if (range == null
          || start - range.end > MAX_GAP_BYTES
          || end - range.start > MAX_REQUEST_BYTES) {
        range = new Range();
        range.start = start;
        ranges.add(range);
      }
      range.end = Math.max(range.end, end);
      range.chunks.add(chunk);
      range.leaves.add(chunk.leaf);
      range.guessedBytes += chunk.stringBytes();
    }
    return ranges;
  }

  private void read(Range range) throws IOException {
    byte[] bytes = new byte[(int) (range.end - range.start)];
    if (tail.contains(range.start)) {
      tail.range(range.start, bytes.length).readFully(bytes, 0, bytes.length);
    } else {
      file.readFully(range.start, bytes, 0, bytes.length);
    }
    for (ParquetChunk chunk : range.chunks) {
      int offset = (int) (chunk.start() - range.start);
      ByteInput page = new ByteInput(bytes, offset, bytes.length - offset);
      ParquetDictionary dictionary = ParquetDictionary.readHeader(page).orElse(null);
      if (dictionary != null) {
        if (inflated + dictionary.pageBytes() <= MAX_INFLATED_BYTES) {
          inflated += dictionary.pageBytes();
          dictionary.findLongestEntry(page, chunk.codec(), budget);
        }
        chunk.measuredBytes = dictionary.bytesOf(chunk.nonNullValues());
      }
    }
  }
}
