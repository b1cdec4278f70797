package io.freshstats.stats;

/** Whether a location without files can be taken for empty, or may lie on a mount that is down. */
public enum Presence {
  PRESENT,
  /** It is gone from a directory that is still there. */
  DELETED,
  /** Its table's directory holds nothing at all, as a bare mount point does. */
  BARE,
  /** Neither it nor the directory that should hold it exists. */
  MISSING
}
