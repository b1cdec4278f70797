package io.freshstats.files;

import io.freshstats.stats.Presence;
import io.freshstats.stats.StatsTarget;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.Path;

/**
 * Tells a location that is really empty from one whose mount may be down. It asks about the
 * directory above the location, and asks only once for all partitions of a page.
 */
final class PresenceProbe {
  private final LocationPolicy policy;
  private final Map<Path, Presence> answers = new ConcurrentHashMap<>();

  PresenceProbe(LocationPolicy policy) {
    this.policy = policy;
  }

  /** Judges a location from its listing. Only a location without any entry costs a request. */
  Presence of(StatsTarget target, Path location, Listing listing, Lister lister)
      throws IOException {
    boolean partition = target.kind() == StatsTarget.Kind.PARTITION;
    if (!listing.isNotFound && !listing.isEmptyDirectory) {
      return Presence.PRESENT;
    }
    if (location.isRoot()) {
      return listing.isEmptyDirectory ? Presence.BARE : Presence.MISSING;
    }
    Path table = tableDirectory(target, location);
    boolean inTable = partition && LocationPolicy.holds(table, location.getParent());
    // A partition outside its table's directory can be on a mount of its own.
    boolean mayBeOnOwnMount = partition && !inTable && target.statistics().claimsData();
    if (listing.isEmptyDirectory) {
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

  /**
   * Judges a missing location by whether its parent exists. The root of ViewFs exists whatever is
   * mounted, so it proves nothing.
   */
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
