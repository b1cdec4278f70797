package io.freshstats.refresh;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/** Some partitions of a table, or all of it. */
@AutoValue
public abstract class Scope {
  /**
   * Stands in the place of a partition's name for an unpartitioned table, or for every partition.
   */
  public static final String WHOLE_TABLE = "";

  /** Past this many names, a scope is the whole table. */
  public static final int MAX_NAMES = 10_000;

  public static final Scope NONE = builder().build();
  public static final Scope WHOLE = builder().add(WHOLE_TABLE).build();

  public abstract boolean isWhole();

  /** None if it is the whole table. */
  public abstract ImmutableSet<String> names();

  public boolean isEmpty() {
    return !isWhole() && names().isEmpty();
  }

  /** Whether every partition of the other scope is in this one. */
  public boolean covers(Scope other) {
    return isWhole() || (!other.isWhole() && names().containsAll(other.names()));
  }

  @Override
  public final String toString() {
    return isWhole()
        ? "the whole table"
        : names().size() + " partitions " + Iterables.limit(names(), 3);
  }

  public static Scope of(Collection<String> names) {
    Builder scope = builder();
    names.forEach(scope::add);
    return scope.build();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Collects names, and becomes the whole table when there are too many. Thread-safe. */
  public static final class Builder {
    private final Set<String> names = new LinkedHashSet<>();
    private boolean whole;

    public synchronized Builder add(String name) {
      whole |= name.equals(WHOLE_TABLE) || names.size() >= MAX_NAMES;
      if (whole) {
        names.clear();
      } else {
        names.add(name);
      }
      return this;
    }

    public Builder addAll(Scope other) {
      other.names().forEach(this::add);
      return other.isWhole() ? add(WHOLE_TABLE) : this;
    }

    public synchronized int size() {
      return names.size();
    }

    public synchronized Scope build() {
      return new AutoValue_Scope(whole, ImmutableSet.copyOf(names));
    }
  }
}
