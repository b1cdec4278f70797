package io.freshstats.cli;

/** How a command ends. */
public final class ExitCode {
  public static final int DONE = 0;
  public static final int STALE = 1;
  static final int ERROR = 2;

  private ExitCode() {}
}
