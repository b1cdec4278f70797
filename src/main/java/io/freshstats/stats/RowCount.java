package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import java.util.OptionalLong;

/** An exact number of rows, or the reason why there is none. */
@AutoValue
public abstract class RowCount {
  /** Whether there is a count, and why not. The later a state, the less a retry can help. */
  public enum State {
    EXACT,
    /** The files have not been read yet. */
    PENDING,
    /** Reading failed, possibly only for the moment. */
    FAILED,
    /** The format or a setting rules a count out. We can tell that without opening a file. */
    DECLINED,
    /** These files were read and will never give a count. */
    UNCOUNTABLE
  }

  public static final RowCount PENDING = unknown(State.PENDING, "not counted yet");

  public static final RowCount DISABLED = declined("hive.freshstats.rows is false");

  /** Far above any table, and low enough that adding two counts cannot overflow. */
  private static final long MAX_ROWS = 999_999_999_999_999_999L;

  /** Returns an exact count, or an uncountable one for a number that only a damaged file claims. */
  public static RowCount exact(long rows) {
    return rows >= 0 && rows <= MAX_ROWS
        ? new AutoValue_RowCount(State.EXACT, false, OptionalLong.of(rows), "")
        : uncountable("the files claim an impossible number of rows");
  }

  public static RowCount failed(String reason) {
    return unknown(State.FAILED, reason);
  }

  /**
   * A failure that is expected now and then: a file was moved, removed or rewritten between its
   * listing and its read.
   */
  public static RowCount overtaken(String reason) {
    return new AutoValue_RowCount(State.FAILED, true, OptionalLong.empty(), reason);
  }

  public static RowCount declined(String reason) {
    return unknown(State.DECLINED, reason);
  }

  public static RowCount uncountable(String reason) {
    return unknown(State.UNCOUNTABLE, reason);
  }

  private static RowCount unknown(State state, String reason) {
    return new AutoValue_RowCount(state, false, OptionalLong.empty(), reason);
  }

  public abstract State state();

  /** Whether these particular files will get no count. False if counting is off for all tables. */
  boolean isRuledOut() {
    return state() == State.UNCOUNTABLE || (state() == State.DECLINED && !equals(DISABLED));
  }

  public abstract boolean isOvertaken();

  public abstract OptionalLong value();

  /** Why there is no number; empty if there is one. */
  public abstract String reason();

  @Override
  public final String toString() {
    return state() == State.EXACT ? Long.toString(value().getAsLong()) : "unknown: " + reason();
  }
}
