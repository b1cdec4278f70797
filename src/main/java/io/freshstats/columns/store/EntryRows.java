package io.freshstats.columns.store;

import static java.util.Arrays.asList;
import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Ordering;
import com.google.common.primitives.Bytes;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.jdbc.SqlTransaction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The SQL for one table's entries and manifest. A damaged row reads as if it were absent. */
final class EntryRows {
  /** The columns of freshstats_sketches that hold the parts of a sketch, in the order of detail. */
  private static final ImmutableList<String> PARTS =
      ImmutableList.of("counts", "distinct_values", "quantiles");

  /** Takes one intact header. */
  interface HeaderVisitor {
    void visit(long entryId, long locationId, EntryHeader header);
  }

  private final StoreDatabase database;
  private final long tableId;

  EntryRows(StoreDatabase database, long tableId) {
    this.database = database;
    this.tableId = tableId;
  }

  /** Visits the headers of these entries, and returns the ids of those that are damaged. */
  Set<Long> readHeaders(List<Long> entryIds, HeaderVisitor visitor) {
    return readHeaders("entry_id", entryIds, visitor);
  }

  /**
   * Does what {@link #readHeaders(List, HeaderVisitor)} does, for all entries at these locations.
   */
  Set<Long> readHeadersAt(List<Long> locationIds, HeaderVisitor visitor) {
    return readHeaders("location_id", locationIds, visitor);
  }

  private Set<Long> readHeaders(String keyColumn, List<Long> keys, HeaderVisitor visitor) {
    String sql =
        "select entry_id, location_id, header from freshstats_headers where "
            + keyColumn
            + " in (?...)";
    Set<Long> damaged = new HashSet<>();
    SqlTransaction.RowVisitor parse =
        row -> {
          long entryId = row.getLong(1);
          Optional<byte[]> header = Checksum.removeFrom(row.getBytes(3), entryId);
          if (header.isPresent()) {
            visitor.visit(entryId, row.getLong(2), EntryHeader.fromBytes(header.get()));
          } else {
            damaged.add(entryId);
          }
        };
    for (List<Long> page : Lists.partition(keys, SqlTransaction.MAX_LIST_SIZE)) {
      database.run(transaction -> transaction.queryIn(sql, emptyList(), page, parse));
    }
    return damaged;
  }

  /**
   * Reads the sketches of some columns, for at most {@link SqlTransaction#MAX_LIST_SIZE} entries.
   * The result has them by entry and then by column.
   */
  Map<Long, Map<Long, SerializedSketch>> readSketches(
      List<Long> entryIds, Set<Long> columns, Detail detail) {
    int partCount = PARTS.indexOf(detail.name().toLowerCase(Locale.ROOT)) + 1;
    String sql =
        "select entry_id, column_id, "
            + String.join(", ", PARTS.subList(0, partCount))
            + " from freshstats_sketches where entry_id in (?...) and column_id in ("
            + columns.stream().sorted().map(String::valueOf).collect(joining(","))
            + ")";
    Map<Long, Map<Long, SerializedSketch>> found = new HashMap<>();
    SqlTransaction.RowVisitor parse =
        row -> {
          long entryId = row.getLong(1);
          long columnId = row.getLong(2);
          byte[][] parts = {{}, {}, {}};
          for (int i = 0; i < partCount; i++) {
            Optional<byte[]> part = Checksum.removeFrom(row.getBytes(3 + i), entryId, columnId, i);
            if (!part.isPresent()) {
              return;
            }
            parts[i] = part.get();
          }
          found
              .computeIfAbsent(entryId, unused -> new HashMap<>())
              .put(columnId, SerializedSketch.of(parts[0], parts[1], parts[2]));
        };
    if (!columns.isEmpty()) {
      database.run(transaction -> transaction.queryIn(sql, emptyList(), entryIds, parse));
    }
    return found;
  }

  /**
   * Stores sketches in one transaction.
   *
   * @param headers each entry's header as it is afterwards. If that names only the new sketches,
   *     they replace whatever the entry had.
   */
  void write(List<NewSketches> additions, Map<Long, EntryHeader> headers) {
    List<List<?>> entries = new ArrayList<>();
    List<List<?>> replacedEntries = new ArrayList<>();
    List<List<?>> replacedSketches = new ArrayList<>();
    List<List<?>> headerRows = new ArrayList<>();
    List<List<?>> sketchRows = new ArrayList<>();
    // Runs that lock rows in the same order cannot deadlock.
    for (NewSketches added :
        Ordering.from(Comparator.comparingLong(NewSketches::entryId)).sortedCopy(additions)) {
      long id = added.entryId();
      EntryHeader header = requireNonNull(headers.get(id));
      entries.add(singletonList(id));
      headerRows.add(
          asList(id, tableId, added.locationId(), Checksum.appendTo(header.toBytes(), id)));
      if (header.columns().equals(added.entry().columns().keySet())) {
        replacedEntries.add(singletonList(id));
      } else {
        added
            .entry()
            .columns()
            .keySet()
            .forEach(column -> replacedSketches.add(asList(id, column)));
      }
      added.entry().columns().forEach((column, sketch) -> sketchRows.add(row(id, column, sketch)));
    }
    database.run(
        transaction -> {
          transaction.update("delete from freshstats_headers where entry_id = ?", entries);
          transaction.update("insert into freshstats_headers values (?, ?, ?, ?)", headerRows);
          transaction.update("delete from freshstats_sketches where entry_id = ?", replacedEntries);
          transaction.update(
              "delete from freshstats_sketches where entry_id = ? and column_id = ?",
              replacedSketches);
          transaction.update("insert into freshstats_sketches values (?, ?, ?, ?, ?)", sketchRows);
        });
  }

  private static List<?> row(long entryId, long columnId, SerializedSketch sketch) {
    return asList(
        entryId,
        columnId,
        Checksum.appendTo(sketch.counts(), entryId, columnId, 0),
        Checksum.appendTo(sketch.distinctValues(), entryId, columnId, 1),
        Checksum.appendTo(sketch.quantiles(), entryId, columnId, 2));
  }

  /** Returns the location of each of the table's entries, by the entry's id. */
  Map<Long, Long> locations() {
    String sql = "select entry_id, location_id from freshstats_headers where table_id = ?";
    Map<Long, Long> locations = new HashMap<>();
    database.run(
        transaction ->
            transaction.query(
                sql, singletonList(tableId), row -> locations.put(row.getLong(1), row.getLong(2))));
    return locations;
  }

  void delete(Collection<Long> entryIds) {
    for (List<Long> page :
        Iterables.partition(new TreeSet<>(entryIds), SqlTransaction.MAX_LIST_SIZE)) {
      List<List<Long>> keys = Lists.transform(page, Collections::singletonList);
      database.run(
          transaction -> {
            transaction.update("delete from freshstats_headers where entry_id = ?", keys);
            transaction.update("delete from freshstats_sketches where entry_id = ?", keys);
          });
    }
  }

  /** Removes all of the table's entries, and its manifest. */
  void deleteAll() {
    writeManifest(new byte[0]);
    delete(locations().keySet());
  }

  /** Returns the manifest's bytes; none if the table has no manifest. */
  byte[] readManifest() {
    String sql = "select chunk from freshstats_manifests where table_id = ? order by chunk_no";
    List<byte[]> chunks =
        database.inTransaction(
            transaction -> transaction.list(sql, singletonList(tableId), row -> row.getBytes(1)));
    return Bytes.concat(chunks.toArray(new byte[0][]));
  }

  void writeManifest(byte[] bytes) {
    List<List<?>> chunks = new ArrayList<>();
    for (int start = 0; start < bytes.length; start += Schema.SHORT_BYTES) {
      int end = Math.min(bytes.length, start + Schema.SHORT_BYTES);
      chunks.add(asList(tableId, chunks.size(), Arrays.copyOfRange(bytes, start, end)));
    }
    database.run(
        transaction -> {
          transaction.update(
              "delete from freshstats_manifests where table_id = ?",
              singletonList(singletonList(tableId)));
          transaction.update("insert into freshstats_manifests values (?, ?, ?)", chunks);
        });
  }
}
