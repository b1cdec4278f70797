package io.freshstats.columns.store;

import com.google.auto.value.AutoValue;
import io.freshstats.columns.Entry;

/** Sketches that are to be added to an entry of the store. */
@AutoValue
public abstract class NewSketches {
  abstract long entryId();

  /** The id of the partition's directory, by which its entries are found when its files change. */
  abstract long locationId();

  abstract Entry entry();

  /** See {@link EntryHeader#proof}. */
  abstract long proof();

  /** Sketches without a proof. */
  public static NewSketches of(long entryId, long locationId, Entry entry) {
    return of(entryId, locationId, entry, EntryHeader.NO_PROOF);
  }

  public static NewSketches of(long entryId, long locationId, Entry entry, long proof) {
    return new AutoValue_NewSketches(entryId, locationId, entry, proof);
  }
}
