package io.freshstats.refresh;

import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.stats.Amendments;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes the edits that change something, and keeps count of how they ended. */
final class Publisher {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);

  private final Catalog catalog;
  private final Outcomes outcomes;
  private final BroadcastGuard guard;

  Publisher(Catalog catalog, Outcomes outcomes, BroadcastGuard guard) {
    this.guard = guard;
    this.catalog = catalog;
    this.outcomes = outcomes;
  }

  /** Writes a page of edits, and returns the subjects for which it had to give way. */
  List<StatsTarget> writeAll(TableName table, List<StatsUpdate> page) throws SQLException {
    List<StatsUpdate> edits = new ArrayList<>(page);
    edits.removeIf(StatsUpdate::changesNothing);
    outcomes.count(Outcome.UNCHANGED, page.size() - edits.size());
    List<StatsTarget> conflicted = new ArrayList<>();
    if (!edits.isEmpty()) {
      writeOrSplit(table, edits, conflicted);
    }
    return conflicted;
  }

  /** Halves a batch that meets a conflict, so that one busy partition does not hold up the rest. */
  private void writeOrSplit(TableName table, List<StatsUpdate> edits, List<StatsTarget> conflicted)
      throws SQLException {
    try {
      catalog.write(table, edits);
      outcomes.count(Outcome.WRITTEN, edits.size());
      if (LOG.isDebugEnabled()) {
        edits.forEach(edit -> LOG.debug("{}: {}", edit.target().describe(table), edit));
      }
    } catch (ConflictException conflict) {
      if (edits.size() == 1) {
        outcomes.count(Outcome.GAVE_WAY, 1);
        conflicted.add(edits.get(0).target());
        LOG.debug(
            "{}: gave way: {}", edits.get(0).target().describe(table), conflict.getMessage());
      } else {
        writeOrSplit(table, edits.subList(0, edits.size() / 2), conflicted);
        writeOrSplit(table, edits.subList(edits.size() / 2, edits.size()), conflicted);
      }
    }
  }

  /**
   * Writes one subject, and returns what it then holds.
   *
   * @throws ConflictException if it had to give way
   */
  StatsParameters write(TableName table, StatsTarget subject, StatsParameters wanted) throws SQLException {
    if (!writeAll(table, Collections.singletonList(new StatsUpdate(subject, wanted))).isEmpty()) {
      throw new ConflictException(subject.describe(table) + " is in use");
    }
    return wanted;
  }

  /**
   * For a table that cannot be measured: keeps its old size whole, or withdraws it when overdue.
   */
  StatsParameters holdOrWithdraw(TableMemory memory, StatsTarget table) throws SQLException {
    if (memory.doubts.millisUntilOverdue() > 0) {
      return write(memory.name, table, Amendments.restore(table, guard));
    }
    StatsParameters result = write(memory.name, table, Amendments.withdraw(table));
    if (!result.equals(table.statistics())) {
      outcomes.problem(
          Outcome.WITHDRAWN,
          memory.name.toString(),
          "its size is withdrawn until all of its files can be listed again");
    }
    return result;
  }
}
