package io.freshstats.columns.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.emptySet;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.joining;

import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.stats.Digest;
import io.freshstats.stats.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The stored entries. An entry's id is a digest of all that its sketches depend on, so an entry is
 * never out of date, only no longer asked for. Each is written and removed whole. Runs need no lock
 * therefore: the worst that one can do to another is to remove an entry, which is then made again.
 *
 * <p>Every method may throw {@link StoreException}.
 */
public final class Store implements AutoCloseable {
  private static final int IDS_AT_A_TIME = 100;

  private final Link link;

  private Store(Link link) {
    this.link = link;
  }

  /** Opens the store for writing, and creates it if need be. */
  public static Store openOrCreate(StoreAddress address) {
    return open(address, true).orElseThrow(() -> address.failure("it could not be created"));
  }

  /** Opens the store for reading, if there is one. */
  public static Optional<Store> openIfExists(StoreAddress address) {
    return address.isAbsent() ? Optional.empty() : open(address, false);
  }

  private static Optional<Store> open(StoreAddress address, boolean writing) {
    Link link = new Link(address, writing);
    boolean exists = false;
    try {
      if (writing && !Schema.exists(link)) {
        Schema.create(link);
      }
      exists = Schema.exists(link);
      return exists ? Optional.of(new Store(link)) : Optional.empty();
    } finally {
      if (!exists) {
        link.close();
      }
    }
  }

  /** Those of the entries that exist. */
  public Map<Long, EntryHeader> headings(List<Long> ids) {
    String sql =
        "select entry_id, row_count, covered from freshstats_entries where entry_id in ("
            + String.join(",", Collections.nCopies(IDS_AT_A_TIME, "?"))
            + ")";
    return link.inTransaction(
        connection -> {
          Map<Long, EntryHeader> headings = new HashMap<>();
          try (PreparedStatement query = connection.prepareStatement(sql)) {
            for (int start = 0; start < ids.size(); start += IDS_AT_A_TIME) {
              for (int i = 0; i < IDS_AT_A_TIME; i++) {
                query.setLong(i + 1, ids.get(Math.min(start + i, ids.size() - 1)));
              }
              try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                  headings.put(
                      rows.getLong(1), new EntryHeader(rows.getLong(2), rows.getString(3)));
                }
              }
            }
          }
          return headings;
        });
  }

  /** Some columns of an entry; empty if it no longer has them all. */
  Optional<Entry> read(long id, EntryHeader heading, Set<Integer> columns, boolean withQuantiles) {
    SortedMap<Integer, SerializedSketch> found = new TreeMap<>();
    String sql =
        "select column_no, summary"
            + (withQuantiles ? ", quantiles" : "")
            + " from freshstats_columns where entry_id = ? and column_no in ("
            + columns.stream().map(String::valueOf).collect(joining(","))
            + ")";
    if (!columns.isEmpty()) {
      link.inTransaction(
          connection -> {
            try (PreparedStatement query = connection.prepareStatement(sql)) {
              query.setLong(1, id);
              try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                  int position = rows.getInt(1);
                  byte[] summary = rows.getBytes(2);
                  found.put(
                      position,
                      new SerializedSketch(
                          summary, withQuantiles ? rows.getBytes(3) : new byte[0]));
                }
              }
            }
            return found;
          });
    }
    return found.size() == columns.size()
        ? Optional.of(new Entry(heading.rows(), found))
        : Optional.empty();
  }

  /** Stores entries of one table in one transaction, each in the place of any with its id. */
  public void write(TableName table, SortedMap<Long, Entry> entries) {
    register(table);
    link.inTransaction(
        connection -> {
          delete(connection, entries.keySet());
          try (PreparedStatement headings =
                  connection.prepareStatement(
                      "insert into freshstats_entries values (?, ?, ?, ?)");
              PreparedStatement columns =
                  connection.prepareStatement(
                      "insert into freshstats_columns values (?, ?, ?, ?)")) {
            for (Map.Entry<Long, Entry> each : entries.entrySet()) {
              Entry entry = each.getValue();
              headings.setLong(1, each.getKey());
              headings.setLong(2, idOf(table));
              headings.setLong(3, entry.rows());
              headings.setString(4, EntryHeader.covering(entry.columns().keySet()));
              headings.addBatch();
              for (Map.Entry<Integer, SerializedSketch> column : entry.columns().entrySet()) {
                columns.setLong(1, each.getKey());
                columns.setInt(2, column.getKey());
                columns.setBytes(3, column.getValue().summary());
                columns.setBytes(4, column.getValue().quantiles());
                columns.addBatch();
              }
            }
            headings.executeBatch();
            return columns.executeBatch();
          }
        });
  }

  /** The name is stored in ASCII, which any character set of the database can hold. */
  private void register(TableName table) {
    String name = encode(table.database()) + "." + encode(table.table());
    link.inTransaction(
        connection -> {
          if (!ids(connection, "select table_id from freshstats_tables", table).isEmpty()) {
            return 0;
          }
          try (PreparedStatement insert =
              connection.prepareStatement("insert into freshstats_tables values (?, ?)")) {
            insert.setLong(1, idOf(table));
            insert.setString(2, name);
            return insert.executeUpdate();
          }
        });
  }

  /** The tables that have entries. */
  public List<TableName> tables() {
    return link.inTransaction(
        connection -> {
          List<TableName> tables = new ArrayList<>();
          try (Statement query = connection.createStatement();
              ResultSet rows = query.executeQuery("select table_name from freshstats_tables")) {
            while (rows.next()) {
              String[] parts = rows.getString(1).split("\\.", 2);
              tables.add(new TableName(null, decode(parts[0]), decode(parts[1])));
            }
          }
          return tables;
        });
  }

  /** Removes all other entries of a table. */
  public void retain(TableName table, Set<Long> wanted) {
    List<Long> unwanted =
        link.inTransaction(
            connection -> ids(connection, "select entry_id from freshstats_entries", table));
    unwanted.removeIf(wanted::contains);
    Collections.sort(unwanted);
    for (int start = 0; start < unwanted.size(); start += IDS_AT_A_TIME) {
      List<Long> page = unwanted.subList(start, Math.min(unwanted.size(), start + IDS_AT_A_TIME));
      link.inTransaction(connection -> delete(connection, page));
    }
  }

  public void forget(TableName table) {
    retain(table, emptySet());
    link.inTransaction(
        connection ->
            update(
                connection,
                "delete from freshstats_tables where table_id = ?",
                singletonList(idOf(table))));
  }

  private static List<Long> ids(Connection connection, String select, TableName table)
      throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(select + " where table_id = ?")) {
      query.setLong(1, idOf(table));
      List<Long> ids = new ArrayList<>();
      try (ResultSet rows = query.executeQuery()) {
        while (rows.next()) {
          ids.add(rows.getLong(1));
        }
      }
      return ids;
    }
  }

  private static int[] delete(Connection connection, Collection<Long> ids) throws SQLException {
    update(connection, "delete from freshstats_entries where entry_id = ?", ids);
    return update(connection, "delete from freshstats_columns where entry_id = ?", ids);
  }

  private static int[] update(Connection connection, String sql, Collection<Long> ids)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (long id : ids) {
        statement.setLong(1, id);
        statement.addBatch();
      }
      return statement.executeBatch();
    }
  }

  private static long idOf(TableName table) {
    return Digest.of(table.toString());
  }

  private static String encode(String name) {
    return Base64.getUrlEncoder().encodeToString(name.getBytes(UTF_8));
  }

  private static String decode(String stored) {
    return new String(Base64.getUrlDecoder().decode(stored), UTF_8);
  }

  @Override
  public void close() {
    link.close();
  }
}
