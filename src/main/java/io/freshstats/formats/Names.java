package io.freshstats.formats;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;

/** Sets of names, written as one string with spaces between them. */
public final class Names {
  private Names() {}

  public static Set<String> exact(String names) {
    return new HashSet<>(Arrays.asList(names.split(" ", -1)));
  }

  public static Set<String> ignoringCase(String names) {
    Set<String> set = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    set.addAll(exact(names));
    return set;
  }
}
