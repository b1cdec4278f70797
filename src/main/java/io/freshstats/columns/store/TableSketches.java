package io.freshstats.columns.store;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.jdbc.SqlTransaction;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One table's entries in the store, for the length of one analysis or one query. It remembers the
 * headers that have been loaded, so a caller loads them in bulk and then asks about each for free.
 *
 * <p>An entry with a damaged or missing sketch is removed as soon as it is read. The next look at
 * the headers then shows that its files must be scanned again.
 *
 * <p>If the store is open for reading only, changes affect just the remembered headers. That is how
 * a dry run finds out what a real one would do.
 */
public final class TableSketches {
  /** The most sketches that one query fetches, which limits the memory to some 15 MB. */
  private static final int SKETCHES_PER_READ = 1000;

  /** Null if the store has no tables yet. */
  private final @Nullable EntryRows rows;

  /** The same as {@link #rows}, but null if the store must not be changed. */
  private final @Nullable EntryRows writableRows;

  private final Map<Long, EntryHeader> headers = new HashMap<>();
  private final Set<Long> occupiedLocations = new HashSet<>();
  private final Set<Long> damaged = new HashSet<>();

  TableSketches(@Nullable EntryRows rows, boolean isWritable) {
    this.rows = rows;
    this.writableRows = isWritable ? rows : null;
  }

  /** Returns a view in which the table has no entries, and which stores nothing. */
  public static TableSketches none() {
    return new TableSketches(null, false);
  }

  /** Loads the headers of these entries, as far as they are stored and not yet known. */
  public void loadHeaders(Collection<Long> entryIds) {
    if (rows != null) {
      List<Long> unknown =
          entryIds.stream()
              .filter(id -> !headers.containsKey(id) && !damaged.contains(id))
              .collect(toList());
      discardDamaged(rows.readHeaders(unknown, this::remember));
    }
  }

  /** Loads the headers of all entries at these locations, whichever files they describe. */
  public void loadHeadersAt(List<Long> locationIds) {
    if (rows != null) {
      discardDamaged(rows.readHeadersAt(locationIds, this::remember));
    }
  }

  private void remember(long entryId, long locationId, EntryHeader header) {
    occupiedLocations.add(locationId);
    if (!damaged.contains(entryId)) {
      headers.putIfAbsent(entryId, header);
    }
  }

  /** Takes a header for granted, to save loading it. A wrong one shows when the entry is read. */
  public void assumeHeader(long entryId, EntryHeader header) {
    headers.put(entryId, header);
  }

  /** Returns an entry's header, if it has been loaded. */
  public Optional<EntryHeader> header(long entryId) {
    return Optional.ofNullable(headers.get(entryId));
  }

  /** Whether an entry's header has been loaded, and names all of these columns. */
  public boolean covers(long entryId, Set<Long> columns) {
    EntryHeader header = headers.get(entryId);
    return header != null && header.covers(columns);
  }

  /** Returns those of the columns that every one of these entries has. */
  public Set<Long> columnsOfAll(List<Long> entryIds, Set<Long> columns) {
    Set<Long> common = new HashSet<>(columns);
    entryIds.stream()
        .map(id -> header(id).map(EntryHeader::columns).orElse(ImmutableSet.of()))
        .distinct()
        .forEach(common::retainAll);
    return common;
  }

  /** Whether any header that was loaded is of an entry at this location. */
  public boolean hasEntriesAt(long locationId) {
    return occupiedLocations.contains(locationId);
  }

  /** The entries that were found to be damaged, or to have been removed by another run. */
  public Set<Long> damagedEntries() {
    return Collections.unmodifiableSet(damaged);
  }

  /**
   * Reads some columns of entries whose headers cover them, and passes each intact entry to the
   * visitor.
   */
  public void read(
      List<Long> entryIds, Set<Long> columns, Detail detail, BiConsumer<Long, Entry> visitor) {
    int pageSize =
        Ints.constrainToRange(
            SKETCHES_PER_READ / Math.max(1, columns.size()), 1, SqlTransaction.MAX_LIST_SIZE);
    Set<Long> unreadable = new HashSet<>();
    for (List<Long> page : Lists.partition(entryIds, pageSize)) {
      Map<Long, Map<Long, SerializedSketch>> found =
          rows == null ? emptyMap() : rows.readSketches(page, columns, detail);
      for (long id : page) {
        EntryHeader header = headers.get(id);
        Map<Long, SerializedSketch> sketches = found.getOrDefault(id, emptyMap());
        if (header != null && sketches.size() == columns.size()) {
          visitor.accept(id, Entry.of(header.rows(), sketches));
        } else {
          unreadable.add(id);
        }
      }
    }
    discardDamaged(unreadable);
  }

  /** Reads some columns of one entry; empty if the entry is damaged. */
  public Optional<Entry> read(long entryId, Set<Long> columns, Detail detail) {
    List<Entry> found = new ArrayList<>();
    read(singletonList(entryId), columns, detail, (id, entry) -> found.add(entry));
    return found.stream().findFirst();
  }

  private void discardDamaged(Set<Long> entryIds) {
    damaged.addAll(entryIds);
    remove(entryIds);
  }

  /**
   * Adds sketches to their entries in one transaction. An entry keeps its other columns if its
   * header has been loaded.
   */
  public void add(List<NewSketches> additions) {
    for (NewSketches added : additions) {
      Entry entry = added.entry();
      headers.merge(
          added.entryId(),
          EntryHeader.of(entry.rows(), added.proof(), entry.columns().keySet()),
          EntryHeader::plus);
    }
    if (writableRows != null && !additions.isEmpty()) {
      writableRows.write(additions, headers);
    }
  }

  public void remove(Collection<Long> entryIds) {
    entryIds.forEach(headers::remove);
    if (writableRows != null) {
      writableRows.delete(entryIds);
    }
  }

  /** Returns the id of the location of each of the table's entries, by the entry's id. */
  public Map<Long, Long> entryLocations() {
    return writableRows == null ? emptyMap() : writableRows.locations();
  }

  /** Removes all that the store has of the table. */
  public void clear() {
    headers.clear();
    if (writableRows != null) {
      writableRows.deleteAll();
    }
  }

  public Manifest manifest() {
    return rows == null ? Manifest.EMPTY : Manifest.fromBytes(rows.readManifest());
  }

  public void replaceManifest(Manifest manifest) {
    if (writableRows != null) {
      writableRows.writeManifest(manifest.toBytes());
    }
  }
}
