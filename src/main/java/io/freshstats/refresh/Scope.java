package io.freshstats.refresh;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;

/** Some partitions of a table, or all of it. Past a limit, the names give way to "all". */
final class Scope {
  /** Stands for an unpartitioned table, or for every partition. */
  static final String WHOLE_TABLE = "";

  static final int MAX_NAMES = 10_000;

  private Set<String> names = new LinkedHashSet<>();
  private boolean whole;

  static Scope whole() {
    return of(Collections.singleton(WHOLE_TABLE));
  }

  static Scope of(Collection<String> names) {
    Scope scope = new Scope();
    names.forEach(scope::add);
    return scope;
  }

  void add(String name) {
    if (name.equals(WHOLE_TABLE) || names.size() >= MAX_NAMES) {
      whole = true;
      names = Collections.emptySet();
    } else if (!whole) {
      names.add(name);
    }
  }

  void addAll(Scope other) {
    if (other.whole) {
      add(WHOLE_TABLE);
    }
    other.names.forEach(this::add);
  }

  boolean isWhole() {
    return whole;
  }

  boolean isEmpty() {
    return !whole && names.isEmpty();
  }

  Set<String> names() {
    return Collections.unmodifiableSet(names);
  }
}
