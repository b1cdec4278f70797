package io.freshstats.columns.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Arrays.asList;
import static java.util.Collections.emptyList;
import static java.util.Collections.emptySet;
import static java.util.Collections.singleton;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.primitives.Bytes;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.Digest;
import io.freshstats.stats.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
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
 * The sketch store: a database of {@link Entry entries}.
 *
 * <p>An entry's id is a digest of everything that its sketches depend on. So an entry never goes
 * out of date; it just stops being requested. Each entry is written and removed as a whole.
 * Concurrent runs therefore need no lock: at worst one removes an entry that another must compute
 * again.
 *
 * <p>Every method may throw {@link StoreException}.
 */
public final class Store implements AutoCloseable {
  /** The most bytes that every database takes in one value. */
  private static final int CHUNK_BYTES = 32_000;

  private static final Duration MAX_WAIT_FOR_DERBY = Duration.ofMinutes(30);

  private final StoreDatabase database;

  private Store(StoreDatabase database) {
    this.database = database;
  }

  /** Opens the store for writing, and creates it if need be. */
  public static Store openOrCreate(StoreAddress address) {
    return openOrCreate(address, MAX_WAIT_FOR_DERBY);
  }

  /**
   * Opens or creates the store. Waits at most {@code patience} for another process to close an
   * embedded one.
   */
  public static Store openOrCreate(StoreAddress address, Duration patience) {
    return open(address, true, patience)
        .orElseThrow(() -> address.failure("it could not be created"));
  }

  /** Opens the store for reading, if there is one. */
  public static Optional<Store> openIfExists(StoreAddress address) {
    return address.isAbsent() ? Optional.empty() : open(address, false, Duration.ZERO);
  }

  private static Optional<Store> open(StoreAddress address, boolean writing, Duration patience) {
    StoreDatabase database = new StoreDatabase(address, writing, patience);
    boolean exists = false;
    try {
      if (writing && !Schema.exists(database)) {
        Schema.create(database);
      }
      exists = Schema.exists(database);
      return exists ? Optional.of(new Store(database)) : Optional.empty();
    } finally {
      if (!exists) {
        database.close();
      }
    }
  }

  /** Returns the headers by id. An id without a stored entry is left out. */
  public Map<Long, EntryHeader> headers(List<Long> ids) {
    String sql =
        "select entry_id, row_count, covered from freshstats_entries where entry_id in (?...)";
    Map<Long, EntryHeader> headers = new HashMap<>();
    SqlTransaction.RowVisitor add =
        row -> headers.put(row.getLong(1), new EntryHeader(row.getLong(2), row.getString(3)));
    database.run(
        transaction -> {
          headers.clear();
          for (List<Long> page : Lists.partition(ids, SqlTransaction.MAX_LIST_SIZE)) {
            transaction.queryIn(sql, emptyList(), page, add);
          }
        });
    return headers;
  }

  /** Reads these columns of an entry; empty if any of them is no longer stored. */
  public Optional<Entry> read(
      long id, EntryHeader header, Set<Integer> columns, boolean withQuantiles) {
    SortedMap<Integer, SerializedSketch> found = new TreeMap<>();
    String sql =
        "select column_no, summary"
            + (withQuantiles ? ", quantiles" : "")
            + " from freshstats_columns where entry_id = ? and column_no in ("
            + columns.stream().map(String::valueOf).collect(joining(","))
            + ")";
    SqlTransaction.RowVisitor add =
        row ->
            found.put(
                row.getInt(1),
                SerializedSketch.of(
                    row.getBytes(2), withQuantiles ? row.getBytes(3) : new byte[0]));
    if (!columns.isEmpty()) {
      database.run(transaction -> transaction.query(sql, singletonList(id), add));
    }
    return found.size() == columns.size()
        ? Optional.of(Entry.of(header.rows(), found))
        : Optional.empty();
  }

  /** Stores entries of one table in one transaction, and replaces any that have the same ids. */
  public void write(TableName table, SortedMap<Long, Entry> entries) {
    register(table);
    List<List<?>> headers = new ArrayList<>();
    List<List<?>> columns = new ArrayList<>();
    entries.forEach(
        (id, entry) -> {
          Map<Integer, SerializedSketch> sketches = entry.columns();
          headers.add(
              asList(id, idOf(table), entry.rows(), EntryHeader.covering(sketches.keySet())));
          sketches.forEach(
              (position, sketch) ->
                  columns.add(asList(id, position, sketch.summary(), sketch.quantiles())));
        });
    database.run(
        transaction -> {
          delete(transaction, entries.keySet());
          transaction.update("insert into freshstats_entries values (?, ?, ?, ?)", headers);
          transaction.update("insert into freshstats_columns values (?, ?, ?, ?)", columns);
        });
  }

  /**
   * Reads the table's manifest. It is stored like an entry, with its bytes split over the rows that
   * otherwise hold column sketches.
   */
  public Manifest manifest(TableName table) {
    String sql = "select summary from freshstats_columns where entry_id = ? order by column_no";
    List<byte[]> chunks =
        database.inTransaction(
            transaction ->
                transaction.list(sql, singletonList(manifestId(table)), row -> row.getBytes(1)));
    return Manifest.fromBytes(Bytes.concat(chunks.toArray(new byte[0][])));
  }

  /**
   * Replaces the table's manifest, and removes the table's entries that are not in {@code wanted}.
   */
  public void retain(TableName table, Manifest manifest, Set<Long> wanted) {
    byte[] bytes = manifest.toBytes();
    SortedMap<Integer, SerializedSketch> chunks = new TreeMap<>();
    for (int start = 0; start < bytes.length; start += CHUNK_BYTES) {
      byte[] chunk = Arrays.copyOfRange(bytes, start, Math.min(bytes.length, start + CHUNK_BYTES));
      chunks.put(chunks.size(), SerializedSketch.of(chunk, new byte[0]));
    }
    write(table, ImmutableSortedMap.of(manifestId(table), Entry.of(0, chunks)));
    retain(table, Sets.union(wanted, singleton(manifestId(table))));
  }

  private static long manifestId(TableName table) {
    return Digest.of("manifest " + table);
  }

  /**
   * Adds the table to the list of known tables. Its name is stored in Base64, which any character
   * set of the database can hold.
   */
  private void register(TableName table) {
    List<?> row = asList(idOf(table), encode(table.database()) + "." + encode(table.table()));
    database.run(
        transaction -> {
          if (ids(transaction, "select table_id from freshstats_tables", table).isEmpty()) {
            transaction.update("insert into freshstats_tables values (?, ?)", singletonList(row));
          }
        });
  }

  /** The tables that have entries. */
  public List<TableName> tables() {
    String sql = "select table_name from freshstats_tables";
    return database.inTransaction(
        transaction -> transaction.list(sql, emptyList(), row -> decodeName(row.getString(1))));
  }

  /** Removes the table's entries that are not in {@code wanted}. */
  public void retain(TableName table, Set<Long> wanted) {
    List<Long> unwanted =
        database.inTransaction(
            transaction -> ids(transaction, "select entry_id from freshstats_entries", table));
    unwanted.removeIf(wanted::contains);
    Collections.sort(unwanted);
    for (List<Long> page : Lists.partition(unwanted, SqlTransaction.MAX_LIST_SIZE)) {
      database.run(transaction -> delete(transaction, page));
    }
  }

  public void forget(TableName table) {
    retain(table, emptySet());
    String sql = "delete from freshstats_tables where table_id = ?";
    database.run(transaction -> transaction.update(sql, singletonList(singletonList(idOf(table)))));
  }

  private static List<Long> ids(SqlTransaction transaction, String select, TableName table)
      throws SQLException {
    return transaction.list(
        select + " where table_id = ?", singletonList(idOf(table)), row -> row.getLong(1));
  }

  private static void delete(SqlTransaction transaction, Collection<Long> ids) throws SQLException {
    List<List<Long>> rows = ids.stream().map(Collections::singletonList).collect(toList());
    transaction.update("delete from freshstats_entries where entry_id = ?", rows);
    transaction.update("delete from freshstats_columns where entry_id = ?", rows);
  }

  private static long idOf(TableName table) {
    return Digest.of(table.toString());
  }

  private static String encode(String name) {
    return Base64.getUrlEncoder().encodeToString(name.getBytes(UTF_8));
  }

  private static TableName decodeName(String stored) {
    String[] parts = stored.split("\\.", 2);
    Arrays.setAll(parts, i -> new String(Base64.getUrlDecoder().decode(parts[i]), UTF_8));
    return TableName.of(null, parts[0], parts[1]);
  }

  @Override
  public void close() {
    database.close();
  }
}
