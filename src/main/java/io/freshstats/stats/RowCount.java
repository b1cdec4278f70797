package io.freshstats.stats;

import java.util.OptionalLong;

/** An exact number of rows, or the reason why there is none. */
public final class RowCount {
  /** What is known, in the order of falling hope that trying again will give a number. */
  public enum State {
    EXACT,
    /** The files have not been read yet. */
    PENDING,
    /** Reading failed in a way that may pass. */
    FAILED,
    /** The format or a setting rules a count out. Finding that out again opens no file. */
    DECLINED,
    /** These files were read and will never give a count. */
    UNCOUNTABLE
  }

  public static final RowCount PENDING = new RowCount(State.PENDING, 0, "not counted yet");

  public static final RowCount DISABLED = declined("hive.freshstats.rows is false");

  /** Far above any table, and low enough that adding two counts cannot overflow. */
  private static final long MAX_ROWS = 999_999_999_999_999_999L;

  private final State state;
  private final long rows;
  private final String reason;
  private final boolean overtaken;

  private RowCount(State state, long rows, String reason) {
    this(state, rows, reason, false);
  }

  private RowCount(State state, long rows, String reason, boolean overtaken) {
    this.state = state;
    this.rows = rows;
    this.reason = reason;
    this.overtaken = overtaken;
  }

  /** A count, unless it is one that only a damaged file can claim. */
  public static RowCount exact(long rows) {
    return rows >= 0 && rows <= MAX_ROWS
        ? new RowCount(State.EXACT, rows, "")
        : uncountable("the files claim an impossible number of rows");
  }

  public static RowCount failed(String reason) {
    return new RowCount(State.FAILED, 0, reason);
  }

  /** A failure that is no fault: a file was moved, removed or rewritten after its listing. */
  public static RowCount overtaken(String reason) {
    return new RowCount(State.FAILED, 0, reason, true);
  }

  public static RowCount declined(String reason) {
    return new RowCount(State.DECLINED, 0, reason);
  }

  public static RowCount uncountable(String reason) {
    return new RowCount(State.UNCOUNTABLE, 0, reason);
  }

  public State state() {
    return state;
  }

  /** Whether these files will get no count, although others may. */
  @SuppressWarnings("ReferenceEquality")
  boolean isRuledOut() {
    return state == State.UNCOUNTABLE || (state == State.DECLINED && this != DISABLED);
  }

  public boolean isOvertaken() {
    return overtaken;
  }

  public OptionalLong value() {
    return state == State.EXACT ? OptionalLong.of(rows) : OptionalLong.empty();
  }

  /** Why there is no number; empty if there is one. */
  public String reason() {
    return reason;
  }

  @Override
  public String toString() {
    return state == State.EXACT ? Long.toString(rows) : "unknown: " + reason;
  }
}
