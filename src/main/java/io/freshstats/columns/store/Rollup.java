package io.freshstats.columns.store;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.SketchUnion;
import io.freshstats.stats.Digest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A tree whose leaves are the entries of partitions. Each inner node merges its children, and is
 * stored as an entry too. After one of N partitions has changed, the new total therefore takes
 * about 16 log N reads instead of N. After a column was added, only that column is merged.
 *
 * <p>A group of siblings ends where the digest of a location is divisible by 16, not after a fixed
 * number of nodes. So a new partition changes only the nodes above it, and a range of partitions
 * can reuse the nodes of the whole table. The grouping is not part of the stored format, since a
 * missing node is simply computed.
 */
public final class Rollup {
  private static final int USUAL_CHILDREN = 16;
  private static final int MAX_CHILDREN = 64;

  /** Inner nodes belong to no partition's directory. */
  private static final long NO_LOCATION = 0;

  private final long id;
  private final long rows;
  private final String lastLocation;
  private final List<Rollup> children;

  private Rollup(long id, long rows, String lastLocation, List<Rollup> children) {
    this.id = id;
    this.rows = rows;
    this.lastLocation = lastLocation;
    this.children = children;
  }

  public static Rollup leaf(long entryId, long rows, String location) {
    return new Rollup(entryId, rows, location, emptyList());
  }

  /** Builds the tree over these leaves, of which there must be at least one. */
  public static Rollup over(List<Rollup> leaves) {
    List<Rollup> nodes = new ArrayList<>(leaves);
    nodes.sort(Comparator.comparing(node -> node.lastLocation));
    for (int level = 0; nodes.size() > USUAL_CHILDREN; level++) {
      List<Rollup> parents = new ArrayList<>();
      int start = 0;
      for (int end = 1; end <= nodes.size(); end++) {
        boolean boundary = Digest.of(nodes.get(end - 1).lastLocation, level) % USUAL_CHILDREN == 0;
        if (boundary || end - start == MAX_CHILDREN || end == nodes.size()) {
          parents.add(parentOf(nodes.subList(start, end)));
          start = end;
        }
      }
      nodes = parents;
    }
    return parentOf(nodes);
  }

  private static Rollup parentOf(List<Rollup> children) {
    Rollup last = children.get(children.size() - 1);
    if (children.size() == 1) {
      return last;
    }
    long rows = children.stream().mapToLong(child -> child.rows).sum();
    long id = Digest.of("rollup " + rows, children.stream().mapToLong(child -> child.id).toArray());
    return new Rollup(id, rows, last.lastLocation, children);
  }

  /** The ids of all nodes. */
  public Stream<Long> ids() {
    return Stream.concat(Stream.of(id), children.stream().flatMap(Rollup::ids));
  }

  /**
   * Merges some columns of all leaves, reading as few entries as possible. The leaves' headers must
   * have been loaded. Empty if a needed leaf is damaged; all such leaves are found in one call.
   *
   * <p>With the full detail, the inner nodes that had to be computed are added to the store.
   */
  public Optional<Entry> merge(TableSketches sketches, Set<Long> columns, Detail detail) {
    sketches.loadHeaders(singletonList(id));
    return sum(sketches, columns, detail);
  }

  /**
   * Reads the columns that this node's stored entry has, and merges the others from its children.
   */
  private Optional<Entry> sum(TableSketches sketches, Set<Long> columns, Detail detail) {
    Optional<Entry> stored =
        sketches
            .header(id)
            .flatMap(
                header -> sketches.read(id, Sets.intersection(columns, header.columns()), detail));
    Set<Long> lacking =
        stored.isPresent() ? Sets.difference(columns, stored.get().columns().keySet()) : columns;
    if (stored.isPresent() && lacking.isEmpty()) {
      return stored;
    }
    if (children.isEmpty()) {
      return Optional.empty();
    }
    Optional<Entry> computed = sumChildren(sketches, ImmutableSet.copyOf(lacking), detail);
    if (computed.isPresent() && detail == Detail.QUANTILES) {
      sketches.add(singletonList(NewSketches.of(id, NO_LOCATION, computed.get())));
    }
    return computed.map(entry -> stored.map(entry::withColumnsOf).orElse(entry));
  }

  private Optional<Entry> sumChildren(TableSketches sketches, Set<Long> columns, Detail detail) {
    List<Long> childIds = Lists.transform(children, child -> child.id);
    sketches.loadHeaders(childIds);
    SketchUnion union = new SketchUnion();
    Set<Long> merged = new HashSet<>();
    sketches.read(
        childIds.stream().filter(child -> sketches.covers(child, columns)).collect(toList()),
        columns,
        detail,
        (child, entry) -> {
          union.add(entry);
          merged.add(child);
        });
    boolean isComplete = true;
    for (Rollup child : children) {
      if (!merged.contains(child.id)) {
        Optional<Entry> part = child.sum(sketches, columns, detail);
        part.ifPresent(union::add);
        isComplete &= part.isPresent();
      }
    }
    return isComplete ? Optional.of(union.pack()) : Optional.empty();
  }
}
