package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;

import io.freshstats.stats.StatsParameters;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Changes parameter rows in a transaction that does not wait for a lock while it holds one; {@link
 * MySqlInsert} has the exception. It writes nothing else, so it cannot undo a user's alter, and it
 * fires no event.
 *
 * <p>It goes through only if each subject still has the location and the statistics that it was
 * read with before its files were listed. That keeps an older scan from overwriting a newer one,
 * whether that was made here or in another metastore.
 */
final class ConditionalWrite {
  private final SqlTransaction session;
  private final Dialect dialect;
  private final List<StatsUpdate> edits;
  private final ParamsTable owner;
  private final List<Long> ids;

  ConditionalWrite(SqlTransaction session, List<StatsUpdate> edits) {
    this.session = session;
    this.dialect = session.dialect();
    this.edits = edits;
    this.owner = ParamsTable.of(edits.get(0).target());
    this.ids = edits.stream().map(edit -> edit.target().id()).collect(Collectors.toList());
  }

  void run() throws SQLException {
    dialect.write(session, unused -> write());
  }

  private void write() throws SQLException {
    if (dialect.insertsFirst()) {
      insert();
    }
    lockOwners();
    lockParameters();
    if (!dialect.insertsFirst()) {
      insert();
    }
    replaceAndRemove();
    if (edits.stream().anyMatch(edit -> !edit.added().isEmpty())) {
      dialect.afterInserts(session, owner);
    }
  }

  /** Hive starts a drop by changing the storage descriptor, so holding it holds the drop off. */
  private void lockOwners() throws SQLException {
    Map<Long, String> locations = new HashMap<>();
    session.queryIn(
        String.format(
            "select o.%s, s.LOCATION from %s o join SDS s on s.SD_ID = o.SD_ID"
                + " where o.%s in (?...) %s",
            owner.id, owner.table, owner.id, dialect.shareLock()),
        emptyList(),
        ids,
        row -> locations.put(row.getLong(1), Objects.toString(row.getString(2), "")));
    for (StatsUpdate edit : edits) {
      if (!edit.target().descriptorLocation().equals(locations.get(edit.target().id()))) {
        throw new ConflictException("it was dropped or moved during the look");
      }
    }
  }

  /** Locks every row and not only ours, to notice a user's alter that is under way. */
  private void lockParameters() throws SQLException {
    Map<Long, Map<String, String>> found = owner.readParameters(session, ids, dialect.updateLock());
    for (StatsUpdate edit : edits) {
      Map<String, String> expected = new HashMap<>(edit.target().statistics().asMap());
      if (dialect.insertsFirst()) {
        expected.putAll(edit.added());
      }
      StatsParameters current =
          StatsParameters.of(found.getOrDefault(edit.target().id(), emptyMap()));
      if (!current.asMap().equals(expected)) {
        throw new ConflictException("its statistics were changed during the look");
      }
    }
  }

  private void insert() throws SQLException {
    NewParameters added = new NewParameters(owner.parameterTable, owner.id);
    for (StatsUpdate edit : edits) {
      edit.added().forEach((key, value) -> added.add(edit.target().id(), key, value));
    }
    dialect.insert(session, added);
  }

  private void replaceAndRemove() throws SQLException {
    List<List<?>> replaced = new ArrayList<>();
    List<List<?>> removed = new ArrayList<>();
    for (StatsUpdate edit : edits) {
      edit.replaced().forEach((key, value) -> replaced.add(Arrays.asList(value, id(edit), key)));
      edit.removed().forEach(key -> removed.add(Arrays.asList(id(edit), key)));
    }
    String row = " where " + owner.id + " = ? and PARAM_KEY = ?";
    session.update("update " + owner.parameterTable + " set PARAM_VALUE = ?" + row, replaced);
    session.update("delete from " + owner.parameterTable + row, removed);
  }

  private static Object id(StatsUpdate edit) {
    return edit.target().id();
  }
}
