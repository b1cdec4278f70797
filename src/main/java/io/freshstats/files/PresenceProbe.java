package io.freshstats.files;

import io.freshstats.stats.Presence;
import io.freshstats.stats.StatsTarget;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.Path;

/** Asks about the directory above a location that was not found, once for all of a batch. */
final class PresenceProbe {
  private final LocationPolicy policy;
  private final Map<Path, Presence> answers = new ConcurrentHashMap<>();

  PresenceProbe(LocationPolicy policy) {
    this.policy = policy;
  }

  Presence of(StatsTarget target, Path location, Listing listing, Lister lister)
      throws IOException {
    boolean partition = target.kind() == StatsTarget.Kind.PARTITION;
    if (!listing.isNotFound() && !listing.isBare()) {
      return Presence.PRESENT;
    }
    if (location.isRoot()) {
      return listing.isBare() ? Presence.BARE : Presence.MISSING;
    }
    Path table = tableDirectory(target, location);
    boolean inTable = partition && LocationPolicy.holds(table, location.getParent());
    // A partition outside its table's directory can be on a mount of its own.
    boolean mayBeOnOwnMount = partition && !inTable && target.statistics().claimsData();
    if (listing.isBare()) {
      return !partition || mayBeOnOwnMount ? Presence.BARE : Presence.PRESENT;
    }
    Path above = inTable ? table : location.getParent();
    Presence known = answers.get(above);
    if (known == null) {
      // A table's parent may be the whole warehouse, which is too large to list for this.
      known = inTable || mayBeOnOwnMount ? lister.presenceBelow(above) : existence(above, lister);
      answers.put(above, known);
    }
    return known;
  }

  /** The root of a mount table exists whatever is mounted, so it shows nothing. */
  private static Presence existence(Path directory, Lister lister) throws IOException {
    boolean mountTable = directory.isRoot() && "viewfs".equals(directory.toUri().getScheme());
    return !mountTable && lister.exists(directory) ? Presence.DELETED : Presence.MISSING;
  }

  private Path tableDirectory(StatsTarget target, Path fallback) {
    try {
      return policy.qualify(target.tableLocation());
    } catch (IllegalArgumentException notAPath) {
      return fallback;
    }
  }
}
