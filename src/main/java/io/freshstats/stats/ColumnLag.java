package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import java.util.Optional;

/**
 * Why a table lacks the column statistics that it is meant to have. A table is meant to have them
 * once the job has left an {@link AnalysisNote} on it, and it is <em>behind</em> while it holds
 * data and has none.
 */
@AutoValue
public abstract class ColumnLag {
  /** The two ways of being behind. The commands print these names. */
  public enum State {
    /** A change has removed the statistics, and no analysis has followed. */
    LOST,
    /** The last analysis published nothing, because its budget left partitions unscanned. */
    FALLING_BEHIND
  }

  /** How many partitions the last analysis left for later. */
  public abstract int unscannedPartitions();

  /** Returns the lag of a table with these statistics, or nothing if the table is not behind. */
  public static Optional<ColumnLag> of(StatsParameters table) {
    boolean holdsData = table.recorded().filter(files -> files.size() > 0).isPresent();
    if (!holdsData || table.analysisDigest() != 0) {
      return Optional.empty();
    }
    return table.analysisNote().map(note -> new AutoValue_ColumnLag(note.unscannedPartitions()));
  }

  /**
   * Whether a table has column statistics, or had them until a write that has not been measured
   * yet. Spark's write removes the statistics, but leaves the fingerprint that records them.
   */
  public static boolean showsAnalysis(StatsParameters table) {
    return table.analysisDigest() != 0
        || table.fingerprint().filter(record -> record.analysisDigest() != 0).isPresent();
  }

  public State state() {
    return unscannedPartitions() > 0 ? State.FALLING_BEHIND : State.LOST;
  }

  /** What has happened and what to do about it, for the commands to print. */
  public String advice() {
    if (state() == State.LOST) {
      return "no analysis has followed its last change; run freshstats analyze on it";
    }
    return "the last analysis left "
        + unscannedPartitions()
        + (unscannedPartitions() == 1 ? " partition" : " partitions")
        + " unscanned; raise its budget, or run freshstats analyze on it";
  }
}
