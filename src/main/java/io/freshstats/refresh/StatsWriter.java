package io.freshstats.refresh;

import com.google.common.collect.Lists;
import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.metrics.Outcome;
import io.freshstats.metrics.Outcomes;
import io.freshstats.settings.Settings;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands the updates that change something to the catalog, and counts how they ended. */
final class StatsWriter {
  private static final Logger LOG = LoggerFactory.getLogger(StatsWriter.class);

  private final long threshold;
  private final Catalog catalog;
  private final Outcomes outcomes;
  private final Random random;

  StatsWriter(Settings settings, Catalog catalog, Outcomes outcomes, Random random) {
    this.threshold = settings.broadcastThreshold();
    this.catalog = catalog;
    this.outcomes = outcomes;
    this.random = random;
  }

  /**
   * Writes those of a page of updates that change something, and returns those that met a conflict.
   *
   * @param expectsConflicts whether an earlier page of the same task has met conflicts
   */
  List<StatsUpdate> writeAll(TableName table, List<StatsUpdate> page, boolean expectsConflicts)
      throws SQLException {
    List<StatsUpdate> changes = new ArrayList<>();
    for (StatsUpdate update : page) {
      if (update.changesNothing()) {
        outcomes.count(Outcome.UNCHANGED, 1);
        noteTableSize(table, update);
      } else {
        changes.add(update);
      }
    }
    // PageWrite only chooses the batches. Each goes through writeBatch, below, to SqlCatalog.write.
    List<StatsUpdate> conflicted =
        new PageWrite(batch -> writeBatch(table, batch), random, expectsConflicts).run(changes);
    outcomes.count(Outcome.GAVE_WAY, conflicted.size());
    return conflicted;
  }

  /** Writes a batch in one transaction, and counts and logs it. */
  private void writeBatch(TableName table, List<StatsUpdate> batch) throws SQLException {
    writeSizesAtLeast(table, batch);
    outcomes.count(Outcome.WRITTEN, batch.size());
    for (StatsUpdate update : batch) {
      noteTableSize(table, update);
      if (LOG.isDebugEnabled()) {
        LOG.debug("{}: {}", update.target().describe(table), update);
      }
    }
  }

  /**
   * Tells the metrics of a table's new state, and whether its size has crossed the broadcast
   * threshold. An update of a partition is ignored.
   */
  private void noteTableSize(TableName table, StatsUpdate update) {
    if (update.target().kind() == StatsTarget.Kind.PARTITION) {
      return;
    }
    outcomes.tables.noteRefresh(table, update.target().statistics(), update.wanted());
    OptionalLong before = StatsPolicy.lastPlannedSize(update.target());
    OptionalLong after = update.wanted().plannedSize();
    if (before.isPresent()
        && after.orElse(BroadcastGuard.UNKNOWN_SIZE) != BroadcastGuard.UNKNOWN_SIZE) {
      boolean fits = after.getAsLong() <= threshold;
      outcomes.count(
          fits ? Outcome.FELL_BELOW_THRESHOLD : Outcome.ROSE_ABOVE_THRESHOLD,
          fits == (before.getAsLong() <= threshold) ? 0 : 1);
    }
  }

  /**
   * Writes a batch. If the database rejects its column statistics, writes the batch without them.
   */
  private void writeSizesAtLeast(TableName table, List<StatsUpdate> batch) throws SQLException {
    try {
      catalog.write(table, batch);
    } catch (SQLException failure) {
      // Classes 08, 53 and 57 are the connection, resources and the operator, which a retry mends.
      if (failure instanceof ConflictException
          || Failures.anyInChain(
              failure, each -> String.valueOf(each.getSQLState()).matches("(08|53|57).*"))
          || batch.stream().allMatch(update -> update.columns().isEmpty())) {
        throw failure;
      }
      catalog.write(table, Lists.transform(batch, StatsUpdate::withoutColumns));
      outcomes.problem(
          Outcome.ERROR,
          table.toString(),
          "its column statistics could not be stored for Trino and Hive: "
              + Failures.describe(failure));
    }
  }
}
