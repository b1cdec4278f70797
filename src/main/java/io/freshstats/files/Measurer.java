package io.freshstats.files;

import static java.util.Collections.singletonList;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.Iterables;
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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;

/** Measures files on Hadoop's file systems, on bounded pools of threads. */
public final class Measurer implements FileMeasurer, AutoCloseable {
  /** How long {@link CountMode#QUICK_COUNTS} waits for counts once the listings are in. */
  private static final long QUICK_MILLIS = 400;

  private static final long QUICK_SCANNED_BYTES = 32L << 20;
  private static final int MIN_PARTITIONS_FOR_TABLE_LISTING = 8;

  private final Settings settings;
  private final Configuration configuration;
  private final FileMetrics metrics = new FileMetrics();
  private final ListerPool listers;
  private final FileCounter counter;
  private final ScheduledExecutorService timer = Threads.timer("timeout");

  // The limits on listed files in memory, at some 150 bytes each. Quick counts, full counts and
  // flat listings each have their own, so that slow work cannot starve the rest.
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

    ConnectionQuota connections = new ConnectionQuota(settings, configuration);
    this.listers = new ListerPool(settings, policy, fileSystems, connections, metrics);
    this.counter = new FileCounter(settings, fileSystems, connections, metrics);
    long watchMillis = Math.min(1000, settings.fileTimeout().toMillis() / 4);
    timer.scheduleWithFixedDelay(this::expireCalls, watchMillis, watchMillis, MILLISECONDS);
  }

  private void expireCalls() {
    listers.pool.expire();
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
      ReadOptions options) {
    Batch batch = new Batch(owner, mode, tableListing, options);
    targets.forEach(batch::start);
    return Calls.onCancel(batch.finish(), batch::abandon);
  }

  /** Measures without decoded sizes. */
  public CompletableFuture<List<MeasureResult>> measure(
      Object owner, List<StatsTarget> targets, CountMode mode, TableListing tableListing) {
    return measure(owner, targets, mode, tableListing, ReadOptions.NONE);
  }

  /**
   * Does what {@link #measure} does, and waits for the results. A target whose full count lacked
   * memory beside the others is measured again by itself.
   */
  public List<MeasureResult> measureAndWait(
      Object owner,
      List<StatsTarget> targets,
      CountMode mode,
      TableListing tableListing,
      ReadOptions options) {
    List<MeasureResult> results =
        new ArrayList<>(measure(owner, targets, mode, tableListing, options).join());
    if (mode == CountMode.ALL_COUNTS) {

      results.replaceAll(
          result ->
              result.measurement().isPresent() && result.read().state() == RowCount.State.PENDING
                  ? measure(
                          owner,
                          Collections.singletonList(result.target()),
                          mode,
                          TableListing.NONE,
                          options)
                      .join()
                      .get(0)
                  : result);
    }
    return results;
  }

  /**
   * Lists each location for the digest of its files, and keeps none of the files in memory. A table
   * whose {@code pathGlobFilter} the settings do not allow is not listed.
   */
  @Override
  public CompletableFuture<Map<String, Listing>> list(StoredTable table, List<String> locations) {
    Storage storage = table.target().storage();
    if (listers.hasForbiddenGlob(storage)) {
      return completedFuture(Collections.emptyMap());
    }
    return listers.listEach(
        table,
        locations,
        (location, lister) -> lister.list(new FileSelection(storage), Allowance.KEEP_NO_FILES));
  }

  /**
   * Returns the files at each of a table's locations, however many they are. A location that could
   * not be listed is left out.
   */
  public Map<String, List<DataFile>> listFiles(StoredTable table, List<String> locations) {
    Storage storage = table.target().storage();
    Allowance unlimited = new Allowance(new Semaphore(Integer.MAX_VALUE));
    return listers
        .listEach(
            table,
            locations,
            (location, lister) -> lister.list(new FileSelection(storage), unlimited).files().get())
        .join();
  }

  @Override
  public boolean listsFlat(StoredTable table, int partitions) {
    return partitions >= MIN_PARTITIONS_FOR_TABLE_LISTING
        && listers.allowedLocation(table.target()).filter(Lister::listsFlat).isPresent();
  }

  @Override
  public CompletableFuture<TableListing> listFlat(
      StoredTable table, int partitions, int maxRequests) {
    if (!listsFlat(table, partitions)) {
      return completedFuture(TableListing.NONE);
    }
    Storage storage = table.target().storage();
    TableListing listing =
        new TableListing(
            listers.policy.qualify(storage.location()),
            table.partitionKeys(),
            new Allowance(tableEntries));
    CompletableFuture<?> filled =
        listers.listEach(
            table,
            singletonList(storage.location()),
            (location, lister) ->
                listing.fill(lister, new FileSelection(storage), partitions, maxRequests));
    return Calls.onCancel(
        filled.thenApply(unused -> listing),
        () -> {
          filled.cancel(false);
          listing.close();
        });
  }

  @Override
  public CompletableFuture<Boolean> isStreamingSink(StoredTable table) {
    List<String> root = singletonList(table.target().storage().location());
    CompletableFuture<Map<String, Boolean>> found =
        listers.listEach(
            table,
            root,
            (location, lister) ->
                lister.exists(
                    new Path(listers.policy.qualify(location), FileSelection.STREAMING_LOG)));
    return Calls.onCancel(
        found.thenApply(byLocation -> byLocation.containsValue(true)), () -> found.cancel(false));
  }

  @Override
  public boolean hasDirectoryTimes(StoredTable table) {
    return listers.allowedLocation(table.target()).filter(DirectoryTimes::areKeptAt).isPresent();
  }

  @Override
  public CompletableFuture<Map<String, Long>> directoryTimes(
      StoredTable table, Collection<String> locations) {
    DirectoryTimes times = new DirectoryTimes(locations);
    Iterable<String> parents =
        Iterables.filter(
            times.parentsWorthListing(),
            parent ->
                listers.allowedLocation(parent).filter(DirectoryTimes::areKeptAt).isPresent());
    CompletableFuture<?> listed = listers.listEach(table, parents, times::read);
    return Calls.onCancel(listed.thenApply(unused -> times.found()), () -> listed.cancel(false));
  }

  /** Loads the classes and the warehouse's file-system client that the first table will need. */
  public CompletableFuture<List<MeasureResult>> warmUp() {
    String absent = LocationPolicy.warehouse(configuration) + "/.freshstats-warm-up";
    StatsTarget target = StatsTarget.of(Storage.spark(absent, "parquet", Collections.emptyMap()));
    return measure(
        absent, Collections.singletonList(target), CountMode.QUICK_COUNTS, TableListing.NONE);
  }

  @Override
  public void close() {
    timer.shutdownNow();
    listers.pool.close();
    counter.close();
  }

  /** One call of {@link #measure}. Each target's count starts as soon as it is listed. */
  private final class Batch {
    private final CountMode mode;
    private final TableListing tableListing;
    private final ReadOptions options;
    private final CallPool.Group listings;
    private final FileCounter.Reads reads;
    private final Allowance allowance;
    private final PresenceProbe probe = new PresenceProbe(listers.policy);
    private final Calls listed = new Calls();
    private final Calls counted = new Calls();
    private final Calls decoded = new Calls();
    private final List<Supplier<MeasureResult>> results = new ArrayList<>();

    Batch(Object owner, CountMode mode, TableListing tableListing, ReadOptions options) {
      this.mode = mode;
      this.tableListing = tableListing;
      this.options = options;
      this.listings = new CallPool.Group(owner);
      this.reads = counter.startReads(owner);
      this.allowance = new Allowance(mode == CountMode.ALL_COUNTS ? patientEntries : quickEntries);
    }

    /** Starts to list a target, and to count it as soon as it is listed. */
    void start(StatsTarget target) {
      Optional<Path> location = listers.allowedLocation(target);
      if (!location.isPresent()) {
        results.add(() -> MeasureResult.skipped(target, Skip.LOCATION_NOT_ALLOWED));
        return;
      }
      if (listers.hasForbiddenGlob(target.storage())) {
        results.add(() -> MeasureResult.skipped(target, Skip.UNUSUAL_GLOB));
        return;
      }
      AtomicInteger requests = new AtomicInteger();
      CompletableFuture<CountPlan> plan = plan(target, location.get(), requests);
      CompletableFuture<FileCounts> read = plan.thenCompose(this::count);
      listed.add(plan);
      counted.add(read);
      decoded.add(
          plan.thenCompose(
              it -> it.lacksDecodedSize() ? read : completedFuture(FileCounts.NOTHING)));
      results.add(
          () -> {
            MeasureResult result = MeasureResult.of(target, plan, read, settings, configuration);
            result.requests = requests.get();
            return result;
          });
    }

    /**
     * Gets a target's listing, from the table's flat listing if that will do, and plans its count.
     * The requests that this takes are noted however the listing ends.
     */
    private CompletableFuture<CountPlan> plan(
        StatsTarget target, Path location, AtomicInteger requests) {
      Listing flat = tableListing.findForWriting(target, location).orElse(null);
      if (flat != null) {
        CountPlan plan = new CountPlan(target, flat, options, settings, configuration);
        // The flat listing may have lacked the memory to keep the files that a count needs.
        if (flat.files().isPresent() || !needsReads(plan)) {
          return completedFuture(plan.askGate());
        }
      }
      return listers.submit(
          listings,
          target.storage().location(),
          location,
          (unused, lister) -> {
            try {
              Listing listing = lister.list(new FileSelection(target.storage()), allowance);
              listing.presence = probe.of(target, location, listing, lister);
              return new CountPlan(target, listing, options, settings, configuration).askGate();
            } finally {
              requests.set(lister.requests());
            }
          });
    }

    private boolean needsReads(CountPlan plan) {
      return mode != CountMode.SIZES_ONLY && plan.formatToRead().isPresent();
    }

    /** Starts to read the files that a plan calls for, or gives what is known without reading. */
    private CompletableFuture<FileCounts> count(CountPlan plan) {
      Optional<Format> format = plan.formatToRead();
      Optional<List<DataFile>> files = plan.listing().files();
      if (!needsReads(plan) || !format.isPresent() || !files.isPresent()) {
        plan.listing().forgetFiles();
        return completedFuture(
            format.isPresent() ? FileCounts.UNREAD : new FileCounts(plan.measurement().rows()));
      }
      long mostBytes = mode == CountMode.ALL_COUNTS ? Long.MAX_VALUE : QUICK_SCANNED_BYTES;
      return counter.count(reads, format.get(), files.get(), plan.decodes(), mostBytes);
    }

    /**
     * Waits for all listings, and for the counts as long as the mode says. Later reads are called
     * off.
     */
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
      listers.pool.abandon(listings);
      reads.abandon();
      allowance.close();
    }

    /** Completes when the counts have ended, or have had the short time that they are given. */
    private CompletableFuture<Boolean> quickReads() {
      return counted
          .settledWithin(QUICK_MILLIS, timer)
          .thenCombine(decoded.settledWithin(options.patienceMillis, timer), Boolean::logicalAnd);
    }
  }
}
