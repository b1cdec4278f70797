package io.freshstats.stats;

/**
 * What a listing found at a location. A location without files may really be empty, or may lie on a
 * mount that is down.
 */
public enum Presence {
  /** The location exists, and nothing suggests that a mount is down. */
  PRESENT,
  /** The location is gone, but the directory above it is still there. */
  DELETED,
  /**
   * The table's directory has no entries at all, like a mount point with nothing mounted. Also used
   * for such a directory of a partition that had data and lies outside its table's directory.
   */
  BARE,
  /** Neither the location nor the directory that should hold it exists. */
  MISSING
}
