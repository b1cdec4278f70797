package io.freshstats.refresh;

import static io.freshstats.refresh.Refresh.DONE;
import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Iterators;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import io.freshstats.catalog.Catalog;
import io.freshstats.files.Listing;
import io.freshstats.metrics.Outcome;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.stats.Cause;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.PartitionOutline;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.support.HangingFileSystems;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The check on read: compares a small table's files with their fingerprints, to find writes that
 * fired no event. It opens no file and writes nothing. It hands each difference to the scheduler at
 * once, so that even a reader who cannot wait for the whole check learns of it.
 *
 * <p>The check sends only the requests that {@link RequestBudgets} allows. If those cannot cover
 * the table, {@link CheckOrder} chooses the partitions.
 */
final class TableCheck {
  /** Of a table with more partitions, only the most recently added are checked. */
  private static final int MAX_PARTITIONS = 50_000;

  private final Refresh refresh;
  private final RefreshContext context;
  private final StoredTable table;
  private final String location;

  /** False once some partition has been left out, has failed, or has differed. */
  private boolean allFilesMatch = true;

  TableCheck(Refresh refresh, StoredTable table) {
    this.refresh = refresh;
    this.context = refresh.context;
    this.table = table;
    this.location = table.target().storage().location();
  }

  /** Starts the check, with one flat listing of the table if a few requests can give that. */
  CompletableFuture<?> start() throws SQLException {
    StatsParameters stored = table.target().statistics();
    if (!table.isPartitioned() && !stored.fingerprint().isPresent()) {
      // There is nothing to compare with, so the table is simply refreshed.
      refresh.host.requestRefresh(Cause.SUSPICION, Scope.WHOLE);
      return DONE;
    }
    List<PartitionOutline> partitions =
        table.isPartitioned()
            ? context.catalog.partitionOutlines(table, MAX_PARTITIONS)
            : singletonList(
                PartitionOutline.of(table.id(), "", location, stored.fingerprintText()));
    if (partitions.size() < MAX_PARTITIONS && hasOutdatedTotal(partitions)) {
      // A refresh of no partitions lists nothing, and only sums the table again.
      refresh.host.requestRefresh(
          Cause.SUSPICION, table.isPartitioned() ? Scope.NONE : Scope.WHOLE);
    }
    int allowed = context.requests.allowedForCheck(location);
    int flatRequests = Listing.requestsFor(stored.recorded().map(Measurement::files).orElse(0L));
    if (!table.isPartitioned() && flatRequests > allowed) {
      context.outcomes.count(Outcome.CHECK_REFUSED, 1);
      return DONE;
    }
    if (flatRequests > allowed || !context.measurer.listsFlat(table, partitions.size())) {
      return checkOneByOne(partitions);
    }
    context.requests.chargeCheck(location, flatRequests);
    return refresh.after(
        refresh.closeAtEnd(context.measurer.listFlat(table, partitions.size(), allowed)),
        flat -> {
          context.requests.chargeCheck(location, Math.max(0, flat.requests() - flatRequests));
          Map<Boolean, List<PartitionOutline>> byCovered =
              partitions.stream()
                  .collect(
                      partitioningBy(partition -> flat.find(partition.location()).isPresent()));
          compare(
              requireNonNull(byCovered.get(true)),
              partitionLocation -> flat.find(partitionLocation).get());
          return checkOneByOne(requireNonNull(byCovered.get(false)));
        });
  }

  /**
   * Whether the table's own statistics must be refreshed even if no file has changed. That is so
   * when another metastore has heard of a change, and has not finished its work on it. It is also
   * so when a metastore without our hooks has stored a stamp.
   */
  private boolean hasOutdatedTotal(List<PartitionOutline> partitions) {
    StatsParameters stored = table.target().statistics();
    long summedSize = 0;
    for (PartitionOutline partition : partitions) {
      summedSize += partition.recorded().map(Measurement::size).orElse(0L);
    }
    return summedSize != table.lastMeasuredSize()
        || stored.asMap().containsKey(StatsParameters.STAMP)
        || context.settings.policy().needForFullListing(stored) != 0;
  }

  /** Lists as many of the partitions as the budgets of their file systems allow, each by itself. */
  private CompletableFuture<?> checkOneByOne(List<PartitionOutline> partitions) {
    List<PartitionOutline> chosen = new ArrayList<>();
    ImmutableListMultimap<String, PartitionOutline> byFileSystem =
        Multimaps.index(
            partitions, partition -> HangingFileSystems.fileSystemOf(partition.location()));
    for (String fileSystem : byFileSystem.keySet()) {
      List<PartitionOutline> affordable =
          context.checkOrder.choose(
              table.id(),
              fileSystem,
              byFileSystem.get(fileSystem),
              context.requests.allowedForCheck(fileSystem));
      context.requests.chargeCheck(fileSystem, affordable.size());
      chosen.addAll(affordable);
    }
    allFilesMatch &= chosen.size() == partitions.size();
    refresh.result.uncheckedPartitions = partitions.size() - chosen.size();
    return checkNextPage(Iterators.partition(chosen.iterator(), Catalog.PAGE_SIZE));
  }

  /**
   * Lists and compares one page of partitions in each step. It stops after a page that failed
   * whole.
   */
  private CompletableFuture<?> checkNextPage(Iterator<List<PartitionOutline>> pages) {
    if (!pages.hasNext()) {
      refresh.result.listed = allFilesMatch ? Scope.WHOLE : Scope.NONE;
      return DONE;
    }
    List<PartitionOutline> page = pages.next();
    return refresh.after(
        context.measurer.list(table, Lists.transform(page, PartitionOutline::location)),
        listings -> {
          // Each listing has paid for one request, but a deep or large directory takes more.
          listings.forEach(
              (listed, listing) -> context.requests.chargeCheck(listed, listing.requests() - 1));
          compare(page, listings::get);
          return listings.isEmpty() ? DONE : checkNextPage(pages);
        });
  }

  /**
   * Asks for a refresh of each partition whose files differ from its fingerprint. A location that
   * has lost all its files is only a suspicion, because its mount may be down.
   *
   * @param listings gives the listing of a location, or null if that listing failed
   */
  private void compare(
      List<PartitionOutline> partitions, Function<String, @Nullable Listing> listings) {
    ListMultimap<Cause, String> found = ArrayListMultimap.create();
    for (PartitionOutline partition : partitions) {
      Listing listing = listings.apply(partition.location());
      if (listing == null) {
        refresh.result.leave(Remainder.UNLISTED).add(partition.name());
        allFilesMatch = false;
      } else if (!partition.hasFiles(listing.filesDigest())
          || (!table.isPartitioned() && listing.skip().isPresent())) {
        found.put(listing.hasFiles() ? Cause.DIFFERENCE : Cause.SUSPICION, partition.name());

        allFilesMatch = false;
      }
    }
    found.asMap().forEach((cause, names) -> refresh.host.requestRefresh(cause, Scope.of(names)));
  }
}
