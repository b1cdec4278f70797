package io.freshstats.refresh;

import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands the updates that change something to the catalog, and counts how they ended. */
final class StatsWriter {
  private static final Logger LOG = LoggerFactory.getLogger(StatsWriter.class);

  private final Catalog catalog;
  private final Outcomes outcomes;

  StatsWriter(Catalog catalog, Outcomes outcomes) {
    this.catalog = catalog;
    this.outcomes = outcomes;
  }

  /** Writes a page of updates, and returns the targets whose write met a conflict. */
  List<StatsTarget> writeAll(TableName table, List<StatsUpdate> page) throws SQLException {
    List<StatsUpdate> updates = new ArrayList<>(page);
    updates.removeIf(StatsUpdate::changesNothing);
    outcomes.count(Outcome.UNCHANGED, page.size() - updates.size());
    List<StatsTarget> conflicted = new ArrayList<>();
    if (!updates.isEmpty()) {
      writeOrSplit(table, updates, conflicted);
    }
    return conflicted;
  }

  /** Halves a batch that meets a conflict, so that one busy partition does not hold up the rest. */
  private void writeOrSplit(
      TableName table, List<StatsUpdate> updates, List<StatsTarget> conflicted)
      throws SQLException {
    try {
      catalog.write(table, updates);
      outcomes.count(Outcome.WRITTEN, updates.size());
      if (LOG.isDebugEnabled()) {
        updates.forEach(update -> LOG.debug("{}: {}", update.target().describe(table), update));
      }
    } catch (ConflictException conflict) {
      if (updates.size() == 1) {
        StatsTarget target = updates.get(0).target();
        outcomes.count(Outcome.GAVE_WAY, 1);
        conflicted.add(target);
        LOG.debug("{}: conflict: {}", target.describe(table), conflict.getMessage());
      } else {
        writeOrSplit(table, updates.subList(0, updates.size() / 2), conflicted);
        writeOrSplit(table, updates.subList(updates.size() / 2, updates.size()), conflicted);
      }
    }
  }

  /**
   * Writes one target, and returns what it then holds.
   *
   * @throws ConflictException if someone else is using it
   */
  StatsParameters write(TableName table, StatsTarget target, StatsParameters wanted)
      throws SQLException {
    if (!writeAll(table, Collections.singletonList(new StatsUpdate(target, wanted))).isEmpty()) {
      throw new ConflictException(target.describe(table) + " is in use");
    }
    return wanted;
  }
}
