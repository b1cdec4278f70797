package io.freshstats.spark.analyze;

import io.freshstats.columns.Entry;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.NewSketches;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.files.DataFile;
import io.freshstats.files.FileProof;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * The files of one partition, oldest first.
 *
 * <p>A <em>prefix</em> is the first so many of these files. An append adds newer files, so the
 * partition's previous entry is the entry of a prefix, and only the files after it need a scan. A
 * partition that is too large for one budget is worked off in the same way, a prefix at a time.
 */
final class PartitionFiles {
  /**
   * A name that Spark can be given by itself: not in a subdirectory, and without the characters of
   * a glob, which a SerDe's input format would expand.
   */
  private static final Pattern PLAIN_NAME = Pattern.compile("[^/:{}\\[\\]*?\\\\]+");

  final ListedPartition listed;

  /** Whether the files can be scanned in parts. If not, the only prefix is all of them. */
  final boolean isDivisible;

  private final List<DataFile> files;

  /** The digest of each prefix, by its number of files. */
  private final long[] digests;

  PartitionFiles(SparkTable table, ListedPartition listed, List<DataFile> unsorted) {
    this.listed = listed;
    this.files = new ArrayList<>(unsorted);
    files.sort(
        Comparator.comparingLong(DataFile::modifiedAt).thenComparing(DataFile::relativePath));
    this.digests = new long[files.size() + 1];
    for (int i = 0; i < files.size(); i++) {
      digests[i + 1] = digests[i] + files.get(i).digest();
    }
    this.isDivisible =
        !table.reader().selectsFilesByTime()
            && files.stream().allMatch(file -> PLAIN_NAME.matcher(file.relativePath()).matches());
  }

  /** Whether these are still the files that the table's listing found. */
  boolean areAsListed() {
    return digests[count()] == listed.files().filesDigest();
  }

  int count() {
    return files.size();
  }

  /** The files from one position up to, and not including, another. */
  List<DataFile> range(int from, int to) {
    return files.subList(from, to);
  }

  /** The id of the entry for the first {@code count} files. */
  long entryId(int count) {
    return listed.partition().entryIdOf(digests[count]);
  }

  /** The prefixes whose entries the store has, by their number of files. */
  NavigableMap<Integer, EntryHeader> storedPrefixes(TableSketches sketches) {
    NavigableMap<Integer, EntryHeader> stored = new TreeMap<>();
    for (int count = isDivisible ? 1 : count(); count <= count(); count++) {
      Optional<EntryHeader> header = sketches.header(entryId(count));
      if (header.isPresent()) {
        stored.put(count, header.get());
      }
    }
    return stored;
  }

  /** The proof that the entry for the first {@code count} files has, if it has one. */
  long proof(int count) {
    return FileProof.of(range(0, count));
  }

  /**
   * Returns sketches that are to be added to the entry for the first {@code count} files.
   *
   * @param isProven whether no rewrite can have escaped the sketches
   */
  NewSketches addition(int count, Entry entry, boolean isProven) {
    long proof = isProven ? proof(count) : EntryHeader.NO_PROOF;
    return NewSketches.of(entryId(count), listed.partition().locationId(), entry, proof);
  }

  /** Whether the stored entry for the first {@code count} files has the proof for these files. */
  boolean isProven(int count, TableSketches sketches) {
    return count == 0
        || sketches
            .header(entryId(count))
            .filter(header -> header.proof() == proof(count))
            .isPresent();
  }
}
