package io.freshstats.columns.store;

import static com.google.common.base.Preconditions.checkState;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * The sketch store: a database of {@link io.freshstats.columns.Entry entries}.
 *
 * <p>An entry describes one set of files, and holds a sketch for each column. The id of an entry is
 * a digest of its files and of how their rows are read. The id of a column is a digest of how its
 * values are read. So a sketch never goes out of date; it just stops being requested. Concurrent
 * runs therefore need no lock: at worst one removes an entry that another must compute again.
 *
 * <p>Every method of this class, and of the objects that it returns, may throw {@link
 * StoreException}.
 */
public final class Store implements AutoCloseable {
  private static final Duration MAX_WAIT_FOR_DERBY = Duration.ofMinutes(30);

  private final StoreDatabase database;
  private final Set<Integer> formats;
  private final boolean isWritable;

  private Store(StoreAddress address, boolean isWritable, Duration patience) {
    this.database = new StoreDatabase(address, isWritable, patience);
    this.isWritable = isWritable;
    try {
      Set<Integer> found = Schema.knownFormats(database);
      if (isWritable && !found.contains(Schema.VERSION)) {
        Schema.create(database);
        found = Schema.knownFormats(database);
      }
      this.formats = found;
    } catch (RuntimeException failure) {
      database.close();
      throw failure;
    }
  }

  /** Opens the store for writing, and creates the tables of the current format if need be. */
  public static Store openOrCreate(StoreAddress address) {
    return openOrCreate(address, MAX_WAIT_FOR_DERBY);
  }

  /**
   * Opens or creates the store. Waits at most {@code patience} for another process to close an
   * embedded one.
   */
  public static Store openOrCreate(StoreAddress address, Duration patience) {
    return new Store(address, /* isWritable= */ true, patience);
  }

  /** Opens the store without changing it. A store that does not exist reads as an empty one. */
  public static Store openReadOnly(StoreAddress address) {
    return new Store(address, /* isWritable= */ false, Duration.ZERO);
  }

  /** Opens the store without changing it, if it has the tables of the current format. */
  public static Optional<Store> openIfExists(StoreAddress address) {
    Store store = openReadOnly(address);
    if (store.formats.contains(Schema.VERSION)) {
      return Optional.of(store);
    }
    store.close();
    return Optional.empty();
  }

  /** Starts to work with the entries of one table. */
  public TableSketches sketchesOf(long tableId) {
    EntryRows rows = formats.contains(Schema.VERSION) ? new EntryRows(database, tableId) : null;
    return new TableSketches(rows, isWritable);
  }

  /** The names of the store's tables. The store must be open for writing. */
  public TableNames names() {
    checkState(isWritable, "the store at %s is open for reading only", database.address);
    return new TableNames(database);
  }

  /** What releases up to 0.2.0 have stored; empty for a store that they never wrote. */
  public Optional<Format1> format1() {
    return formats.contains(1) ? Optional.of(new Format1(database)) : Optional.empty();
  }

  @Override
  public void close() {
    database.close();
  }
}
