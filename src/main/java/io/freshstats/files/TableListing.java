package io.freshstats.files;

import io.freshstats.stats.StatsTarget;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** One flat listing of a table's directory on S3, cut into the listings of its partitions. */
public final class TableListing implements AutoCloseable {
  /** Serves no partition, so each is listed by itself. */
  public static final TableListing NONE =
      new TableListing(null, 0, new Allowance(new Semaphore(0)));

  /** One request returns this many files. Past it, a request for each partition is no dearer. */
  private static final long FILES_PER_REQUEST = 1000;

  private final @Nullable Path root;
  private final int depth;
  private final Allowance allowance;
  private final Map<String, Listing> byDirectory = new HashMap<>();
  private long entries;

  private TableListing(@Nullable Path root, int depth, Allowance allowance) {
    this.root = root;
    this.depth = depth;
    this.allowance = allowance;
  }

  /** Lists the directories that lie {@code depth} levels down, one level for each partition key. */
  static TableListing read(
      Lister lister,
      Path root,
      int depth,
      int partitions,
      FileSelection selection,
      Allowance allowance)
      throws IOException {
    TableListing table = new TableListing(root, depth, allowance);
    // Room for twice the partitions, since staging and unregistered directories are listed too.
    int mostDirectories = 2 * partitions + 100;
    if (!allowance.take(mostDirectories)) {
      throw new IOException("no memory to spare for a listing of " + root);
    }
    boolean found =
        lister.listFlat(
            (names, file) -> {
              if (++table.entries > FILES_PER_REQUEST * partitions
                  || table.byDirectory.size() > mostDirectories) {
                throw new IOException(root + " holds much more than its partitions");
              }
              if (names.size() >= depth) {
                String directory = root + "/" + String.join("/", names.subList(0, depth));
                Listing listing =
                    table.byDirectory.computeIfAbsent(directory, key -> new Listing(allowance));
                Lister.select(
                    selection,
                    new Path(directory),
                    names.subList(depth, names.size()),
                    file,
                    listing);
              }
            });
    if (!found) {
      throw new FileNotFoundException(root.toString());
    }
    return table;
  }

  /**
   * The partition's listing, if it lies where this one looked and may be used. This listing is
   * older than the stored statistics that a write is checked against, so it may confirm a
   * fingerprint or supply the first, but must never overrule one.
   */
  Optional<Listing> serve(StatsTarget partition, Path location) {
    if (root == null
        || location.depth() != root.depth() + depth
        || !location.toString().startsWith(root + "/")) {
      return Optional.empty();
    }
    Listing listing = byDirectory.getOrDefault(location.toString(), new Listing(allowance));
    long digest = listing.uncounted(0).filesDigest();
    boolean agrees =
        partition
            .statistics()
            .fingerprint()
            .map(stored -> stored.measurement().filesDigest() == digest)
            .orElse(true);
    return agrees ? Optional.of(listing) : Optional.empty();
  }

  @Override
  public void close() {
    allowance.close();
  }
}
