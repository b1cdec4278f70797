package io.freshstats.files;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.settings.Settings;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.support.Clock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Text files of ten bytes a row, measured by the real {@link CountPlan} after a random delay. */
public final class InMemoryFiles {
  private static final Configuration CONFIGURATION = new Configuration(false);

  /** The locations whose listing fails. */
  public final Set<String> unlistable = new HashSet<>();

  /** The locations whose listing fails only when its time is up. */
  public final Set<String> hanging = new HashSet<>();

  /** The locations whose files can be listed and not read. */
  public final Set<String> unreadable = new HashSet<>();

  public boolean keepsDirectoryTimes;

  /** A listing is made at any moment within this time, and its answer comes as much later. */
  public int maxDelayMillis = 5;

  public int minDelayMillis = 1;

  /** The share of quick counts that take too long. */
  public double slowCounts;

  public int listings;
  public int filesRead;

  private final Map<String, List<DataFile>> files = new HashMap<>();
  private final Random random;
  private final Map<String, Long> directoryTimes = new HashMap<>();
  private long directoryClock;

  public InMemoryFiles(Random random) {
    this.random = random;
  }

  public void add(String location, String name, long bytes) {
    add(location, name, bytes, 1);
  }

  public void add(String location, String name, long bytes, long modifiedAt) {
    directoryClock += 2000;
    directoryTimes.put(location, directoryClock);
    files
        .computeIfAbsent(location, key -> new ArrayList<>())
        .add(DataFile.of(new Path(location), name, bytes, modifiedAt));
  }

  /** Adds bytes and leaves the directory's time alone. */
  public void append(String location, long bytes) {
    files.get(location).add(DataFile.of(new Path(location), "below/a", bytes, 1));
  }

  public void empty(String location) {
    files.remove(location);
    directoryTimes.remove(location);
  }

  public long bytes(String location) {
    return files.getOrDefault(location, List.of()).stream().mapToLong(DataFile::length).sum();
  }

  public FileMeasurer measurer(Settings settings, Clock clock) {
    return new FileMeasurer() {
      @Override
      public CompletableFuture<List<MeasureResult>> measure(
          Object owner,
          List<StatsTarget> targets,
          CountMode mode,
          TableListing tableListing,
          Decoding decoding) {
        CompletableFuture<List<MeasureResult>> answer = new CompletableFuture<>();
        clock.schedule(
            targets.stream().anyMatch(it -> hanging.contains(it.storage().location()))
                ? settings.fileTimeout().toMillis()
                : minDelayMillis + random.nextInt(maxDelayMillis),
            () -> {
              List<MeasureResult> results =
                  targets.stream().map(it -> measureNow(it, mode, decoding, settings)).toList();
              clock.schedule(random.nextInt(maxDelayMillis), () -> answer.complete(results));
            });
        return answer;
      }

      @Override
      public CompletableFuture<TableListing> listTable(StoredTable table, int partitions) {
        return completedFuture(TableListing.NONE);
      }

      @Override
      public boolean hasDirectoryTimes(StoredTable table) {
        return keepsDirectoryTimes;
      }

      @Override
      public CompletableFuture<Map<String, Long>> directoryTimes(
          StoredTable table, Collection<String> locations) {
        Map<String, Long> times = new HashMap<>(directoryTimes);
        times.keySet().retainAll(locations);
        return completedFuture(times);
      }

      @Override
      public CompletableFuture<Boolean> isStreamingSink(StoredTable table) {
        return completedFuture(false);
      }
    };
  }

  private MeasureResult measureNow(
      StatsTarget target, CountMode mode, Decoding decoding, Settings settings) {
    String location = target.storage().location();
    listings++;
    try {
      if (unlistable.contains(location) || hanging.contains(location)) {
        throw new IOException("injected failure");
      }
      FileSelection selection = new FileSelection(target.storage());
      Listing listing = new Listing(new Allowance(new Semaphore(1000)));
      files.getOrDefault(location, List.of()).forEach(file -> listing.add(file, selection));
      CountPlan plan = new CountPlan(target, listing, decoding, settings, CONFIGURATION);
      Contents read =
          plan.formatToRead().isPresent()
              ? read(location, plan, mode)
              : new Contents(plan.measurement().rows());
      return MeasureResult.measured(target, plan.completedWith(read), read.rows, listing);
    } catch (IOException e) {
      return MeasureResult.failed(
          target, e, CountPlan.readingDigest(target.storage(), settings, CONFIGURATION));
    }
  }

  private Contents read(String location, CountPlan plan, CountMode mode) {
    if (mode == CountMode.SIZES_ONLY
        || (mode == CountMode.QUICK_COUNTS && random.nextDouble() < slowCounts)) {
      return Contents.UNREAD;
    }
    long bytes = plan.measurement().size();
    filesRead++;
    if (unreadable.contains(location)) {
      return new Contents(RowCount.failed("injected failure"));
    }
    RowCount rows = RowCount.exact(bytes / 10);
    return plan.decodes() ? new Contents(rows, DecodedSize.of(bytes, 0)) : new Contents(rows);
  }
}
