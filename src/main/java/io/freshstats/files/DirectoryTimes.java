package io.freshstats.files;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.SetMultimap;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.Path;

/** Reads the times of partitions' directories from the listings of their parents. */
final class DirectoryTimes {
  /** A parent with fewer partitions saves nothing over listing them. */
  private static final int MIN_PARTITIONS = 4;

  private final SetMultimap<String, String> namesByParent = HashMultimap.create();
  private final Map<String, Long> found = new ConcurrentHashMap<>();

  DirectoryTimes(Collection<String> locations) {
    for (String location : locations) {
      int slash = location.lastIndexOf('/');
      namesByParent.put(location.substring(0, Math.max(0, slash)), location.substring(slash + 1));
    }
  }

  static boolean areKeptAt(Path location) {
    return LocationPolicy.isLocal(location)
        || "hdfs".equalsIgnoreCase(location.toUri().getScheme());
  }

  Set<String> parentsWorthListing() {
    return Maps.filterValues(namesByParent.asMap(), names -> names.size() >= MIN_PARTITIONS)
        .keySet();
  }

  /**
   * Notes the times of the partitions in one parent directory. It stops early, and returns false,
   * if the parent holds far more entries than partitions.
   */
  boolean read(String parent, Lister lister) throws IOException {
    Set<String> names = namesByParent.get(parent);
    return lister.listChildren(
        10 * names.size() + 1000,
        child -> {
          if (child.isDirectory && names.contains(child.name)) {
            found.put(parent + "/" + child.name, child.modifiedAt);
          }
        });
  }

  Map<String, Long> found() {
    return ImmutableMap.copyOf(found);
  }
}
