package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.freshstats.jdbc.Dialect;
import io.freshstats.jdbc.ParameterRows;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.stream.Collectors;

/**
 * Changes parameter rows and column statistics in a transaction that does not wait for a lock. It
 * writes nothing else, so it cannot undo a user's alter, and it fires no event.
 *
 * <p>The transaction first locks the rows of the table and of the partitions that it writes to. A
 * client's call locks the same rows ({@link ClientRows}), so the two never overlap.
 *
 * <p>The write goes through only if each table or partition still has the location and the
 * statistics that it was read with before its files were listed. That keeps an older scan from
 * overwriting a newer one, whether that was made here or in another metastore.
 */
final class ConditionalWrite {
  private final SqlTransaction transaction;
  private final Dialect dialect;
  private final List<StatsUpdate> updates;
  private final ParamsTable owner;
  private final List<Long> ids;
  private final ParameterRows added;
  private final ParameterRows replaced;
  private final ParameterRows removed;

  ConditionalWrite(SqlTransaction transaction, Dialect dialect, List<StatsUpdate> updates) {
    this.transaction = transaction;
    this.dialect = dialect;
    this.updates = updates;
    this.owner = ParamsTable.of(updates.get(0).target());
    this.ids = updates.stream().map(update -> update.target().id()).collect(Collectors.toList());
    this.added = new ParameterRows(owner.parameterTable, owner.id);
    this.replaced = new ParameterRows(owner.parameterTable, owner.id);
    this.removed = new ParameterRows(owner.parameterTable, owner.id);
    for (StatsUpdate update : updates) {
      long id = update.target().id();
      update.added().forEach((key, value) -> added.add(id, key, value));
      update.replaced().forEach((key, value) -> replaced.add(id, key, value));
      update.removed().forEach(key -> removed.add(id, key, ""));
    }
  }

  void run(TableName table, ColumnTable columns) throws SQLException {
    dialect.tryInserts(
        transaction,
        () -> Lists.newArrayList(Iterables.concat(added.trials(), columns.trials(table, updates))));
    if (owner == ParamsTable.PARTITION) {
      lockTableOfPartitions();
    }
    lockOwners();
    if (dialect.insertsFirst()) {
      dialect.insert(transaction, added);
    }
    lockParameters();
    if (!dialect.insertsFirst()) {
      dialect.insert(transaction, added);
    }
    dialect.update(transaction, replaced);
    dialect.delete(transaction, removed);
    columns.write(transaction, dialect, table, updates);
  }

  /** An alter of a table can rewrite all of its partitions, and locks only the table. */
  private void lockTableOfPartitions() throws SQLException {
    try {
      transaction.queryIn(
          dialect.forShare(ParamsTable.TABLE.selectLocations),
          emptyList(),
          singletonList(updates.get(0).target().tableId()),
          row -> {});
    } catch (SQLException failure) {
      if (Failures.anyInChain(failure, dialect::isConflict)) {
        throw new ConflictException("its table is being altered", /* aboutRows= */ false);
      }
      throw failure;
    }
  }

  /**
   * Locks each table or partition together with its storage descriptor, and checks its location.
   */
  private void lockOwners() throws SQLException {
    Map<Long, String> locations = new HashMap<>();
    transaction.queryIn(
        dialect.forShare(owner.selectLocations),
        emptyList(),
        ids,
        row -> locations.put(row.getLong(1), Objects.toString(row.getString(2), "")));
    for (StatsUpdate update : updates) {
      if (!update.target().descriptorLocation().equals(locations.get(update.target().id()))) {
        throw new ConflictException("it was dropped or moved during the refresh");
      }
    }
  }

  /** Locks every row and not only ours, to notice a user's alter that is under way. */
  private void lockParameters() throws SQLException {
    LongFunction<StatsParameters> found =
        owner.readParameters(transaction, ids, dialect::forUpdate);
    for (StatsUpdate update : updates) {
      Map<String, String> expected = new HashMap<>(update.target().statistics().asMap());
      if (dialect.insertsFirst()) {
        expected.putAll(update.added());
      }
      if (!found.apply(update.target().id()).asMap().equals(expected)) {
        throw new ConflictException("its statistics were changed during the refresh");
      }
    }
  }
}
