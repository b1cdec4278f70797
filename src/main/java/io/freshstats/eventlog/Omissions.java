package io.freshstats.eventlog;

import io.freshstats.support.Failures;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What could not be read of the logs. It keeps the first notes, and counts the others. */
public final class Omissions {
  private static final int MAX_NOTES = 1000;

  private final List<String> notes = new ArrayList<>();
  private int count;

  /** Adds a note that names a file, and says what was left out of it. */
  public void add(Object file, String what) {
    if (count++ < MAX_NOTES) {
      notes.add(Failures.oneLine(Failures.withoutPasswords(file + ": " + what)));
    }
  }

  public List<String> notes() {
    return Collections.unmodifiableList(notes);
  }

  /** The number of all notes, including those that were not kept. */
  public int count() {
    return count;
  }
}
