package io.freshstats.catalog;

import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The step from the statistics that a target was read with to those that it should have. */
public final class StatsUpdate {
  private final StatsTarget target;
  private final StatsParameters wanted;

  public StatsUpdate(StatsTarget target, StatsParameters wanted) {
    this.target = target;
    this.wanted = wanted;
  }

  public StatsTarget target() {
    return target;
  }

  public StatsParameters wanted() {
    return wanted;
  }

  public boolean changesNothing() {
    return wanted.equals(target.statistics());
  }

  Map<String, String> added() {
    Map<String, String> added = new TreeMap<>(wanted.asMap());
    added.keySet().removeAll(stored().keySet());
    return added;
  }

  Map<String, String> replaced() {
    Map<String, String> replaced = new TreeMap<>(wanted.asMap());
    replaced.keySet().retainAll(stored().keySet());
    replaced.entrySet().removeAll(stored().entrySet());
    return replaced;
  }

  public Set<String> removed() {
    Set<String> removed = new TreeSet<>(stored().keySet());
    removed.removeAll(wanted.asMap().keySet());
    return removed;
  }

  private Map<String, String> stored() {
    return target.statistics().asMap();
  }

  @Override
  public String toString() {
    Map<String, String> set = added();
    set.putAll(replaced());
    return "set " + set + ", remove " + removed();
  }
}
