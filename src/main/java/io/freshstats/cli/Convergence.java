package io.freshstats.cli;

import com.google.common.collect.Iterables;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.hive.RemoteMetastore.RemoteTable;
import io.freshstats.settings.ServerStatus;
import io.freshstats.settings.ServerStatus.Figure;
import io.freshstats.settings.ServerStatus.Listed;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.StatsDecision;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Follows the refresh of one table through the listener's status and what it has stored, and so
 * needs no access to the files.
 */
final class Convergence {
  private final RemoteMetastore metastore;
  private final TableName name;
  private final Set<String> named;
  private @Nullable List<String> unsettled;

  /** With no partitions named, it follows them all. */
  Convergence(RemoteMetastore metastore, TableName name, Set<String> partitions) {
    this.metastore = metastore;
    this.name = name;
    this.named = partitions;
  }

  static CommandException skipped(TableName table, String reason) {
    return new CommandException(
        "the listener skips " + table + " because " + reason + "; leave this refresh out");
  }

  /**
   * One thing that is not done yet, or nothing.
   *
   * @param askedAt a time of the listener's that is after our event
   */
  Optional<String> check(ServerStatus status, long askedAt) {
    Optional<String> failure = status.find(Listed.FAILING, name);
    if (failure.isPresent()) {
      return Optional.of(name + " cannot be refreshed: " + failure.get());
    }
    boolean queued =
        status
            .find(Listed.PENDING, name)
            .map(since -> Long.parseLong(since) <= askedAt)
            .orElse(status.count(Listed.PENDING) > Listed.PENDING.limit);
    if (queued) {
      return Optional.of(name + " is still being refreshed");
    }
    Optional<String> skip = status.find(Listed.SKIPPED, name);
    if (skip.isPresent()) {
      throw skipped(name, skip.get());
    }
    // What is still disputed after this is left to a query of Hive's, which can take many minutes.
    boolean inGrace = status.get(Figure.TIME).orElse(0) - askedAt < 2 * StatsDecision.GRACE_MILLIS;
    RemoteTable table = TableLookup.table(metastore, name);
    Optional<String> partition =
        table.stored.isPartitioned() ? checkPartitions(table, inGrace) : Optional.empty();
    if (partition.isPresent()) {
      return partition;
    }
    StatsTarget whole = table.stored.target();
    SizeState state = SizeState.ofStored(whole.statistics());
    return state.isUnsized()
        ? Optional.of(name + " has no size: " + state.meaning())
        : whyUnsettled(whole, inGrace);
  }

  /** A partition that has been seen settled is not fetched again. */
  private Optional<String> checkPartitions(RemoteTable table, boolean inGrace) {
    if (unsettled == null) {
      unsettled = named.isEmpty() ? table.partitionNames() : new ArrayList<>(named);
    }
    Map<String, String> reasons = new LinkedHashMap<>();
    for (StatsTarget partition : Iterables.concat(table.pages(unsettled))) {
      whyUnsettled(partition, inGrace)
          .ifPresent(why -> reasons.put(partition.partitionName(), why));
    }
    unsettled = new ArrayList<>(reasons.keySet());
    String others = reasons.size() > 1 ? " (and " + (reasons.size() - 1) + " more)" : "";
    return reasons.values().stream().findFirst().map(first -> first + others);
  }

  private Optional<String> whyUnsettled(StatsTarget target, boolean inGrace) {
    StatsParameters stored = target.statistics();
    String why = "";
    if (!stored.fingerprint().isPresent()) {
      why = " has not been listed";
    } else if (stored.supplement().dueSince().isPresent()) {
      why = " has not been counted";
    } else if (inGrace && stored.disputedSince().isPresent()) {
      why = " has statistics that differ from its files";
    }
    return why.isEmpty() ? Optional.empty() : Optional.of(target.describe(name) + why);
  }
}
