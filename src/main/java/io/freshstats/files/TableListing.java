package io.freshstats.files;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;

/** One flat listing of a table's directory on S3, cut into the listings of its partitions. */
public final class TableListing implements AutoCloseable {
  /** Covers no partition, so each is listed by itself. */
  public static final TableListing NONE =
      new TableListing(new Path("/"), 0, Allowance.KEEP_NO_FILES);

  private final Path root;
  private final int depth;
  private final Allowance allowance;
  private final Map<String, Listing> byDirectory = new HashMap<>();
  private long entries;
  private volatile boolean complete;

  /**
   * For the directories that lie {@code depth} levels below the root: one level for each partition
   * key.
   */
  TableListing(Path root, int depth, Allowance allowance) {
    this.root = root;
    this.depth = depth;
    this.allowance = allowance;
  }

  /**
   * Lists the root, and returns this listing. Throws if that would take too much memory or too many
   * requests.
   */
  TableListing fill(Lister lister, FileSelection selection, int partitions, int maxRequests)
      throws IOException {
    // There is room for twice the partitions, since staging and unregistered directories are listed
    // too.
    int maxDirectories = 2 * partitions + 100;
    if (!allowance.take(maxDirectories)) {
      throw new IOException("no memory to spare for a listing of " + root);
    }
    complete =
        lister.listFlat(
            (names, file) -> {
              if (Listing.requestsFor(++entries) > maxRequests
                  || byDirectory.size() > maxDirectories) {
                throw new IOException(root + " holds much more than its partitions");
              }
              if (names.size() >= depth) {
                String directory = root + "/" + String.join("/", names.subList(0, depth));
                Listing listing =
                    byDirectory.computeIfAbsent(directory, key -> new Listing(allowance));
                Lister.select(
                    selection,
                    new Path(directory),
                    names.subList(depth, names.size()),
                    file,
                    listing);
              }
            });
    return this;
  }

  /** Whether the listing has succeeded. */
  public boolean isComplete() {
    return complete;
  }

  /** How many requests the listing has taken, whether or not it succeeded. */
  public int requests() {
    return Listing.requestsFor(entries);
  }

  /** The files of a partition's location, if this listing is complete and has looked there. */
  public Optional<Listing> find(String location) {
    if (!complete || !location.startsWith(root + "/")) {
      return Optional.empty();
    }
    Path directory = new Path(location);
    return directory.depth() == root.depth() + depth
        ? Optional.of(byDirectory.getOrDefault(directory.toString(), new Listing(allowance)))
        : Optional.empty();
  }

  /**
   * The files of a partition, if its statistics may be written from this listing. This listing is
   * older than the stored statistics that the write is checked against. So it may confirm a
   * fingerprint or supply the first one, but must never overrule one.
   */
  Optional<Listing> findForWriting(StatsTarget partition, Path location) {
    Optional<Long> recorded = partition.statistics().recorded().map(Measurement::filesDigest);
    return find(location.toString())
        .filter(listing -> recorded.orElse(listing.filesDigest()) == listing.filesDigest());
  }

  @Override
  public void close() {
    allowance.close();
  }
}
