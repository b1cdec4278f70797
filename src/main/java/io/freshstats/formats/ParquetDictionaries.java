package io.freshstats.formats;

import io.freshstats.formats.ParquetSchema.Leaf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Fetches a Parquet file's dictionaries in few requests, those that matter most first. */
final class ParquetDictionaries {
  static final int MAX_REQUESTS = 8;

  /** Writers close a dictionary at about 1 MiB, before compression. */
  private static final int MAX_REQUEST_BYTES = 1280 * 1024;

  /** A gap that is cheaper to read through than to make another request for. */
  private static final int MAX_GAP_BYTES = 128 * 1024;

  /** Bounds the time for dictionaries that inflate a lot. Past it, their headers must do. */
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
  private final Map<ParquetChunk, Double> measured = new HashMap<>();
  private long inflated;

  ParquetDictionaries(Source file, FileTail tail) {
    this.file = file;
    this.tail = tail;
  }

  /** The bytes of the strings in each chunk whose dictionary was read. */
  Map<ParquetChunk, Double> measure(Map<ParquetChunk, Leaf> chunks) throws IOException {
    List<Range> ranges = coalesce(chunks);
    ranges.sort(Comparator.comparingDouble(range -> -range.guessedBytes));
    // Every column gets a turn before any has a second row group read.
    List<Range> inOrder = new ArrayList<>();
    List<Range> repeats = new ArrayList<>();
    Set<Leaf> seen = new HashSet<>();
    for (Range range : ranges) {
      (seen.addAll(range.leaves) ? inOrder : repeats).add(range);
    }
    inOrder.addAll(repeats);
    int requests = 0;
    for (Range range : inOrder) {
      if (tail.holds(range.start) || requests++ < MAX_REQUESTS) {
        read(range);
      }
    }
    return measured;
  }

  private List<Range> coalesce(Map<ParquetChunk, Leaf> chunks) {
    List<Map.Entry<ParquetChunk, Leaf>> byOffset = new ArrayList<>(chunks.entrySet());
    byOffset.sort(Comparator.comparingLong(entry -> entry.getKey().start()));
    List<Range> ranges = new ArrayList<>();
    Range range = null;
    for (Map.Entry<ParquetChunk, Leaf> entry : byOffset) {
      ParquetChunk chunk = entry.getKey();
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
      range.leaves.add(entry.getValue());
      range.guessedBytes += chunk.stringBytes();
    }
    return ranges;
  }

  private void read(Range range) throws IOException {
    byte[] bytes = new byte[(int) (range.end - range.start)];
    if (tail.holds(range.start)) {
      tail.range(range.start, bytes.length).readFully(bytes, bytes.length);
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
          dictionary.findLongestEntry(page, chunk.codec());
        }
        measured.put(chunk, dictionary.bytesOf(chunk.nonNullValues()));
      }
    }
  }
}
