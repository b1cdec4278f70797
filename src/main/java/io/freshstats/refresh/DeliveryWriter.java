package io.freshstats.refresh;

import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Lists;
import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.stats.Analysis;
import io.freshstats.stats.Delivery;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Stores the analyses of a {@link Delivery} with their partitions, and then takes it off the table.
 */
final class DeliveryWriter {
  /** Keeps each transaction short, however wide the table. */
  private static final int ROWS_PER_WRITE = 2000;

  private final RefreshContext context;
  private final StoredTable table;
  private final Map<String, Analysis> analyses;
  private final Deque<List<String>> pages = new ArrayDeque<>();
  private final Step.RestWith<Scope> then;
  private final Scope.Builder doubtful = Scope.builder();
  private int retries;

  /**
   * Takes what to do afterwards, given the partitions that must be listed to confirm their
   * analyses.
   */
  DeliveryWriter(RefreshContext context, StoredTable table, Step.RestWith<Scope> then) {
    this.context = context;
    this.table = table;
    this.then = then;
    this.analyses = Delivery.waitingIn(table.target().statistics());
    int columns = analyses.values().stream().mapToInt(it -> it.columns().size()).max().orElse(0);
    int pageSize = Math.min(Catalog.PAGE_SIZE, ROWS_PER_WRITE / (columns + 1) + 1);
    pages.addAll(Lists.partition(new ArrayList<>(analyses.keySet()), pageSize));
  }

  Step next() throws SQLException {
    if (pages.isEmpty()) {
      StatsTarget target = table.target();
      // If the table has changed meanwhile, the delivery stays and is stored once more.
      context.writer.writeAll(
          table.name(),
          singletonList(new StatsUpdate(target, target.statistics().withoutDelivery())));
      return Step.then(() -> then.run(doubtful.build()));
    }
    PageWrite write = context.writer.writeAll(table.name(), plan(pages.getFirst()));
    pages.removeFirst();
    if (write.isComplete() || retries == ConflictBackoff.MAX_ATTEMPTS) {
      // The job's next run sends again what stays in use.
      return Step.then(this::next);
    }
    pages.addLast(
        Stream.concat(write.conflicted.stream(), write.refused.stream())
            .map(update -> update.target().partitionName())
            .collect(toList()));
    return Step.after(context.backoff.pause(retries++), millis -> next());
  }

  private List<StatsUpdate> plan(List<String> names) throws SQLException {

    List<StatsUpdate> updates = new ArrayList<>();
    for (StatsTarget partition : context.catalog.partitionsNamed(table, names)) {
      // MySQL's collation may find a name in another case.
      Analysis analysis = analyses.get(partition.partitionName());
      if (analysis != null) {
        StatsParameters stored = partition.statistics();
        updates.add(new StatsUpdate(partition, stored).storing(analysis));
        if (!stored
            .recorded()
            .filter(it -> it.filesDigest() == analysis.filesDigest())
            .isPresent()) {
          // Either the job or the fingerprint is behind.
          doubtful.add(partition.partitionName());
        }
      }
    }
    return updates;
  }
}
