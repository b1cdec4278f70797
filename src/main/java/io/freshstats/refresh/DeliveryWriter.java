package io.freshstats.refresh;

import static io.freshstats.refresh.Refresh.DONE;
import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.stats.Analysis;
import io.freshstats.stats.Delivery;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Stores the column statistics that our job has left on a table (a {@link Delivery}) with their
 * partitions, and then takes the delivery off the table.
 */
final class DeliveryWriter {
  /** Keeps each transaction short, however many columns the table has. */
  private static final int ROWS_PER_WRITE = 2000;

  private final Refresh refresh;
  private final StoredTable table;
  private final Map<String, Analysis> analyses;
  private final Iterator<List<String>> pages;
  private final Map<String, Analysis> left = new LinkedHashMap<>();

  DeliveryWriter(Refresh refresh, StoredTable table) {
    this.refresh = refresh;
    this.table = table;
    this.analyses = Delivery.waitingIn(table.target().statistics());
    int columns =
        analyses.values().stream().mapToInt(analysis -> analysis.columns().size()).max().orElse(0);
    int pageSize = Math.min(Catalog.PAGE_SIZE, ROWS_PER_WRITE / (columns + 1) + 1);
    this.pages = Iterators.partition(analyses.keySet().iterator(), pageSize);
  }

  /**
   * Stores one page of partitions in each step. The pages that met a conflict stay in the delivery,
   * so the task that retries the conflict stores them. The others are taken out, because every
   * reader of the table fetches the delivery.
   */
  CompletableFuture<?> storeNextPage() throws SQLException {
    if (pages.hasNext()) {
      List<String> page = pages.next();
      if (!refresh.write(planUpdates(page))) {
        page.forEach(name -> left.put(name, requireNonNull(analyses.get(name))));
      }
      return refresh.after(DONE, unused -> storeNextPage());
    }
    StatsTarget target = table.target();
    StatsParameters rest =
        StatsParameters.of(Delivery.add(target.statistics().withoutDelivery(), left));
    refresh.write(singletonList(new StatsUpdate(target, rest)));
    return DONE;
  }

  /** The updates that give these partitions their delivered column statistics. */
  private List<StatsUpdate> planUpdates(List<String> names) throws SQLException {
    List<StatsUpdate> updates = new ArrayList<>();
    for (StatsTarget partition : refresh.context.catalog.partitionsNamed(table, names)) {
      // MySQL's collation may find a name in another case.
      Analysis analysis = analyses.get(partition.partitionName());
      if (analysis != null) {
        StatsParameters stored = partition.statistics();
        updates.add(new StatsUpdate(partition, stored).storing(analysis));
        if (!stored
            .recorded()
            .map(Measurement::filesDigest)
            .equals(Optional.of(analysis.filesDigest()))) {
          // The job has seen other files than we have, and only a listing tells who is right.
          refresh.result.postpone(0).add(partition.partitionName());
        }
      }
    }
    return updates;
  }
}
