package io.freshstats.files;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.settings.Settings;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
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
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Text files of ten bytes a row, measured by the real {@link CountPlan} after a random delay. */
public final class InMemoryFiles {
  private static final Configuration CONFIGURATION = new Configuration(false);

  private static final int THREADS = 16;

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

  /** What each listing takes in addition, with {@link #THREADS} of them at a time. */
  public int millisPerCall;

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
          ReadOptions options) {
        return later(
            targets.stream().map(it -> it.storage().location()).toList(),
            () -> targets.stream().map(it -> measureNow(it, mode, options, settings)).toList());
      }

      @Override
      public CompletableFuture<Map<String, Listing>> list(
          StoredTable table, List<String> locations) {
        return later(
            locations,
            () -> {
              Map<String, Listing> found = new HashMap<>();
              for (String location : locations) {
                try {
                  found.put(location, listNow(location, table.target().storage()));
                } catch (IOException injected) {
                  // A listing that fails is left out.
                }
              }
              return found;
            });
      }

      /** Lists after a delay, and answers after another. */
      private <T> CompletableFuture<T> later(List<String> locations, Supplier<T> listing) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        int rounds = (locations.size() + THREADS - 1) / THREADS;
        clock.schedule(
            locations.stream().anyMatch(hanging::contains)
                ? settings.fileTimeout().toMillis()
                : minDelayMillis + random.nextInt(maxDelayMillis) + (long) rounds * millisPerCall,
            () -> {
              if (!answer.isCancelled()) {
                T result = listing.get();
                clock.schedule(random.nextInt(maxDelayMillis), () -> answer.complete(result));
              }
            });
        return answer;
      }

      @Override
      public boolean listsFlat(StoredTable table, int partitions) {
        return false;
      }

      @Override
      public CompletableFuture<TableListing> listFlat(
          StoredTable table, int partitions, int maxRequests) {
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

  private Listing listNow(String location, Storage storage) throws IOException {
    listings++;
    if (unlistable.contains(location) || hanging.contains(location)) {
      throw new IOException("injected failure");
    }
    FileSelection selection = new FileSelection(storage);
    Listing listing = new Listing(new Allowance(new Semaphore(1000)));
    listing.requests = 1;
    files.getOrDefault(location, List.of()).forEach(file -> listing.add(file, selection));
    return listing;
  }

  private MeasureResult measureNow(
      StatsTarget target, CountMode mode, ReadOptions options, Settings settings) {
    String location = target.storage().location();
    try {
      Listing listing = listNow(location, target.storage());
      CountPlan plan = new CountPlan(target, listing, options, settings, CONFIGURATION).askGate();
      FileCounts read =
          plan.formatToRead().isPresent()
              ? read(location, plan, mode)
              : new FileCounts(plan.measurement().rows());
      MeasureResult result =
          MeasureResult.measured(target, plan.completedWith(read), read.rows, listing);
      result.requests = 1;
      return result;
    } catch (IOException e) {
      return MeasureResult.failed(
          target, e, CountPlan.readingDigest(target.storage(), settings, CONFIGURATION));
    }
  }

  private FileCounts read(String location, CountPlan plan, CountMode mode) {
    if (mode == CountMode.SIZES_ONLY
        || (mode == CountMode.QUICK_COUNTS && random.nextDouble() < slowCounts)) {
      return FileCounts.UNREAD;
    }
    long bytes = plan.measurement().size();
    filesRead++;
    if (unreadable.contains(location)) {
      return new FileCounts(RowCount.failed("injected failure"));
    }
    RowCount rows = RowCount.exact(bytes / 10);
    return plan.decodes() ? new FileCounts(rows, DecodedSize.of(bytes, 0)) : new FileCounts(rows);
  }
}
