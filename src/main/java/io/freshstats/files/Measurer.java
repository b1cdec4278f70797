package io.freshstats.files;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.freshstats.formats.Formats;
import io.freshstats.formats.core.Format;
import io.freshstats.settings.Settings;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import io.freshstats.stats.StoredTable;
import io.freshstats.support.Threads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;

/** Measures files on Hadoop's file systems, on bounded pools of threads. */
public final class Measurer implements FileMeasurer, AutoCloseable {
  /** How long {@link CountMode#QUICK_COUNTS} waits for counts once the listings are in. */
  public static final long QUICK_MILLIS = 400;

  private static final long QUICK_SCANNED_BYTES = 32L << 20;
  private static final int MIN_PARTITIONS_FOR_TABLE_LISTING = 8;

  private final Settings settings;
  private final Configuration configuration;
  private final FileMetrics metrics = new FileMetrics();
  private final LocationPolicy policy;
  private final FileSystems fileSystems;
  private final CallPool listPool;
  private final FileCounter counter;
  private final ScheduledExecutorService timer = Threads.timer("timeout");

  // Listing entries held in memory, at some 150 bytes each. Slow counts cannot use up the others'.
  private final Semaphore quickEntries = new Semaphore(50_000);
  private final Semaphore patientEntries = new Semaphore(CountPlan.MAX_COUNTED_FILES);
  private final Semaphore tableEntries = new Semaphore(300_000);

  /** Reads as the process's login user, and only where the settings allow. */
  public Measurer(Settings settings, Configuration configuration) {
    this(
        settings,
        configuration,
        new LocationPolicy(settings, configuration),
        new FileSystems(configuration, null));
  }

  /**
   * For someone who reads with their own rights and time: any location, any read option, and no
   * byte budget.
   */
  public static Measurer forCurrentUser(Configuration configuration) throws IOException {
    Configuration unlimited = new Configuration(false);
    unlimited.set("hive.freshstats.count.budget", "1000000TB");
    unlimited.set("hive.freshstats.unusual.options", "true");
    return new Measurer(
        new Settings(unlimited),
        configuration,
        new LocationPolicy(configuration),
        new FileSystems(configuration, UserGroupInformation.getCurrentUser()));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The watch ends with the timer.
  private Measurer(
      Settings settings,
      Configuration configuration,
      LocationPolicy policy,
      FileSystems fileSystems) {
    this.settings = settings;
    this.configuration = configuration;
    this.policy = policy;
    this.fileSystems = fileSystems;
    ConnectionShare connections = new ConnectionShare(settings, configuration);
    this.listPool =
        new CallPool("list", settings.listThreads(), settings.fileTimeout(), connections);
    this.counter = new FileCounter(settings, fileSystems, connections, metrics);
    long watchMillis = Math.min(1000, settings.fileTimeout().toMillis() / 4);
    timer.scheduleWithFixedDelay(this::expireCalls, watchMillis, watchMillis, MILLISECONDS);
  }

  private void expireCalls() {
    listPool.expire();
    counter.expireCalls();
  }

  public FileMetrics metrics() {
    return metrics;
  }

  @Override
  public CompletableFuture<List<MeasureResult>> measure(
      Object owner,
      List<StatsTarget> targets,
      CountMode mode,
      TableListing tableListing,
      Decoding decoding) {
    Batch batch = new Batch(owner, mode, tableListing, decoding);
    targets.forEach(batch::start);
    return Calls.onCancel(batch.finish(), batch::abandon);
  }

  /** For a caller that has no use for decoded sizes. */
  public CompletableFuture<List<MeasureResult>> measure(
      Object owner, List<StatsTarget> targets, CountMode mode, TableListing tableListing) {
    return measure(owner, targets, mode, tableListing, Decoding.NONE);
  }

  /** As {@link #measure}, for a caller that has nothing else to do meanwhile. */
  public List<MeasureResult> measureAndWait(
      Object owner,
      List<StatsTarget> targets,
      CountMode mode,
      TableListing tableListing,
      Decoding decoding) {
    List<MeasureResult> results =
        new ArrayList<>(measure(owner, targets, mode, tableListing, decoding).join());
    if (mode == CountMode.ALL_COUNTS) {
      // A count is left over when the others' listings took the memory that its own needed.
      results.replaceAll(
          result ->
              result.measurement().isPresent() && result.read().state() == RowCount.State.PENDING
                  ? measure(
                          owner,
                          Collections.singletonList(result.target()),
                          mode,
                          TableListing.NONE,
                          decoding)
                      .join()
                      .get(0)
                  : result);
    }
    return results;
  }

  @Override
  public CompletableFuture<TableListing> listTable(StoredTable table, int partitions) {
    Optional<Path> root = allowedLocation(table.target()).filter(Lister::listsFlat);
    if (!root.isPresent() || partitions < MIN_PARTITIONS_FOR_TABLE_LISTING) {
      return completedFuture(TableListing.NONE);
    }
    Allowance allowance = new Allowance(tableEntries);
    CallPool.Group group = new CallPool.Group(table.name());
    CompletableFuture<TableListing> listing =
        list(
                group,
                root.get(),
                lister -> {
                  FileSelection selection = new FileSelection(table.target().storage());
                  int depth = table.partitionKeys();
                  return TableListing.read(
                      lister, root.get(), depth, partitions, selection, allowance);
                })
            .exceptionally(
                failure -> {
                  allowance.close();
                  return TableListing.NONE;
                });
    return Calls.onCancel(
        listing,
        () -> {
          listPool.abandon(group);
          allowance.close();
        });
  }

  @Override
  public CompletableFuture<Boolean> isStreamingSink(StoredTable table) {
    Optional<Path> root = allowedLocation(table.target());
    if (!root.isPresent()) {
      return completedFuture(false);
    }
    Path log = new Path(root.get(), FileSelection.STREAMING_LOG);
    CallPool.Group group = new CallPool.Group(table.name());
    return Calls.onCancel(
        list(group, log, lister -> lister.exists(log)).exceptionally(failure -> false),
        () -> listPool.abandon(group));
  }

  @Override
  public boolean hasDirectoryTimes(StoredTable table) {
    return allowedLocation(table.target()).filter(DirectoryTimes::areKeptAt).isPresent();
  }

  @Override
  public CompletableFuture<Map<String, Long>> directoryTimes(
      StoredTable table, Collection<String> locations) {
    CallPool.Group group = new CallPool.Group(table.name());
    DirectoryTimes times = new DirectoryTimes(locations);
    Calls calls = new Calls();
    for (String parent : times.parentsWorthListing()) {
      allowedLocation(parent)
          .filter(DirectoryTimes::areKeptAt)
          .ifPresent(path -> calls.add(list(group, path, lister -> times.read(parent, lister))));
    }
    return Calls.onCancel(
        calls.settled().thenApply(unused -> times.found()), () -> listPool.abandon(group));
  }

  /** Loads the classes and the warehouse's file-system client that the first table will need. */
  public CompletableFuture<List<MeasureResult>> warmUp() {
    String absent = LocationPolicy.warehouse(configuration) + "/.freshstats-warm-up";
    StatsTarget target = StatsTarget.of(Storage.spark(absent, "parquet", Collections.emptyMap()));
    return measure(
        absent, Collections.singletonList(target), CountMode.QUICK_COUNTS, TableListing.NONE);
  }

  private Optional<Path> allowedLocation(StatsTarget target) {
    return allowedLocation(target.storage().location());
  }

  private Optional<Path> allowedLocation(String location) {
    try {
      return Optional.of(policy.qualify(location)).filter(policy::allows);
    } catch (IllegalArgumentException notAPath) {
      return Optional.empty();
    }
  }

  private interface ListerUse<T> {
    T with(Lister lister) throws IOException;
  }

  private <T> CompletableFuture<T> list(CallPool.Group group, Path location, ListerUse<T> use) {
    return listPool.submit(
        group,
        location,
        progress ->
            fileSystems.use(
                location,
                fileSystem ->
                    use.with(new Lister(fileSystem, location, policy, metrics, progress))));
  }

  @Override
  public void close() {
    timer.shutdownNow();
    listPool.close();
    counter.close();
  }

  /** One call of {@link #measure}. Each target's count starts as soon as it is listed. */
  private final class Batch {
    private final CountMode mode;
    private final TableListing tableListing;
    private final Decoding decoding;
    private final CallPool.Group listings;
    private final FileCounter.Reads reads;
    private final Allowance allowance;
    private final PresenceProbe probe = new PresenceProbe(policy);
    private final Calls listed = new Calls();
    private final Calls counted = new Calls();
    private final Calls decoded = new Calls();
    private final List<Supplier<MeasureResult>> results = new ArrayList<>();

    Batch(Object owner, CountMode mode, TableListing tableListing, Decoding decoding) {
      this.mode = mode;
      this.tableListing = tableListing;
      this.decoding = decoding;
      this.listings = new CallPool.Group(owner);
      this.reads = counter.startReads(owner);
      this.allowance = new Allowance(mode == CountMode.ALL_COUNTS ? patientEntries : quickEntries);
    }

    void start(StatsTarget target) {
      Optional<Path> location = allowedLocation(target);
      if (!location.isPresent()) {
        results.add(() -> MeasureResult.skipped(target, Skip.LOCATION_NOT_ALLOWED));
        return;
      }
      if (!settings.allowsUnusualOptions() && Formats.hasUnusualGlob(target.storage())) {
        results.add(() -> MeasureResult.skipped(target, Skip.UNUSUAL_GLOB));
        return;
      }
      CompletableFuture<CountPlan> plan = plan(target, location.get());
      CompletableFuture<Contents> read = plan.thenCompose(this::count);
      listed.add(plan);
      counted.add(read);
      decoded.add(
          plan.thenCompose(it -> it.lacksDecodedSize() ? read : completedFuture(Contents.NOTHING)));
      results.add(() -> MeasureResult.of(target, plan, read, settings, configuration));
    }

    private CompletableFuture<CountPlan> plan(StatsTarget target, Path location) {
      Optional<CountPlan> served =
          tableListing
              .serve(target, location)
              .map(listing -> new CountPlan(target, listing, decoding, settings, configuration))
              .filter(plan -> plan.listing().files().isPresent() || !needsReads(plan));
      if (served.isPresent()) {
        return completedFuture(served.get());
      }
      return list(
          listings,
          location,
          lister -> {
            Listing listing = lister.list(new FileSelection(target.storage()), allowance);
            listing.setPresence(probe.of(target, location, listing, lister));
            return new CountPlan(target, listing, decoding, settings, configuration);
          });
    }

    private boolean needsReads(CountPlan plan) {
      return mode != CountMode.SIZES_ONLY && plan.formatToRead().isPresent();
    }

    private CompletableFuture<Contents> count(CountPlan plan) {
      Optional<Format> format = plan.formatToRead();
      Optional<List<DataFile>> files = plan.listing().files();
      if (!needsReads(plan) || !format.isPresent() || !files.isPresent()) {
        plan.listing().forgetFiles();
        return completedFuture(
            format.isPresent() ? Contents.UNREAD : new Contents(plan.measurement().rows()));
      }
      long mostBytes = mode == CountMode.ALL_COUNTS ? Long.MAX_VALUE : QUICK_SCANNED_BYTES;
      return counter.count(reads, format.get(), files.get(), plan.decodes(), mostBytes);
    }

    CompletableFuture<List<MeasureResult>> finish() {
      return listed
          .settled()
          .thenCompose(unused -> mode == CountMode.ALL_COUNTS ? counted.settled() : quickReads())
          .thenApply(
              unused -> {
                reads.close();
                allowance.close();
                return results.stream().map(Supplier::get).collect(Collectors.toList());
              });
    }

    void abandon() {
      listPool.abandon(listings);
      reads.abandon();
      allowance.close();
    }

    private CompletableFuture<Boolean> quickReads() {
      return counted
          .settledWithin(QUICK_MILLIS, timer)
          .thenCombine(decoded.settledWithin(decoding.patienceMillis, timer), Boolean::logicalAnd);
    }
  }
}
