package io.freshstats.columns.store;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ImmutableSortedMap;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.stats.Digest;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * A tree whose leaves are the entries of partitions. Each inner node merges its children, and is
 * stored as an entry too. After one of N partitions has changed, the new total therefore takes
 * about 16 log N reads instead of N.
 *
 * <p>A group of siblings ends where the digest of a location is divisible by 16, not after a fixed
 * number of nodes. So a new partition changes only the nodes above it, and a range of partitions
 * can reuse the nodes of the whole table. The grouping is not part of the stored format, since a
 * missing node is simply computed.
 */
public final class Rollup {
  private static final int USUAL_CHILDREN = 16;
  private static final int MAX_CHILDREN = 64;

  private final long id;
  private final String lastLocation;
  private final List<Rollup> children;

  private Rollup(long id, String lastLocation, List<Rollup> children) {
    this.id = id;
    this.lastLocation = lastLocation;
    this.children = children;
  }

  public static Rollup leaf(long entryId, String location) {
    return new Rollup(entryId, location, emptyList());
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
    long id = Digest.of("rollup", children.stream().mapToLong(child -> child.id).toArray());
    return children.size() == 1 ? last : new Rollup(id, last.lastLocation, children);
  }

  /** The ids of all nodes. */
  public Stream<Long> ids() {
    return Stream.concat(Stream.of(id), children.stream().flatMap(Rollup::ids));
  }

  /**
   * Merges the leaves, reading as few entries as possible. Empty if a needed leaf is no longer
   * stored.
   *
   * @param leaves the headers of the leaves
   */
  public Optional<Entry> read(
      Store store, Map<Long, EntryHeader> leaves, Set<Integer> columns, boolean withQuantiles) {
    return sum(
        store,
        withHeaders(store, singletonList(this), new HashMap<>(leaves)),
        columns,
        withQuantiles,
        (id, entry) -> {});
  }

  /** Like {@link #read}, but also stores the inner nodes that had to be computed. */
  public Optional<Entry> update(
      Store store, TableName table, Map<Long, EntryHeader> leaves, Set<Integer> columns) {
    BiConsumer<Long, Entry> keep =
        (id, entry) -> store.write(table, ImmutableSortedMap.of(id, entry));
    return sum(
        store, withHeaders(store, singletonList(this), new HashMap<>(leaves)), columns, true, keep);
  }

  /**
   * Fetches the headers of the inner nodes among {@code nodes}, and adds them to {@code headers}.
   */
  private static Map<Long, EntryHeader> withHeaders(
      Store store, List<Rollup> nodes, Map<Long, EntryHeader> headers) {
    List<Long> inner =
        nodes.stream()
            .filter(node -> !node.children.isEmpty())
            .map(node -> node.id)
            .collect(toList());
    if (!inner.isEmpty()) {
      headers.putAll(store.headers(inner));
    }
    return headers;
  }

  /**
   * Returns this node's stored entry if that has all the columns. Otherwise merges the children,
   * and passes the new entry to {@code onComputed}.
   */
  private Optional<Entry> sum(
      Store store,
      Map<Long, EntryHeader> headers,
      Set<Integer> columns,
      boolean withQuantiles,
      BiConsumer<Long, Entry> onComputed) {
    Optional<Entry> stored =
        Optional.ofNullable(headers.get(id))
            .filter(header -> header.covers(columns))
            .flatMap(header -> store.read(id, header, columns, withQuantiles));
    if (stored.isPresent() || children.isEmpty()) {
      return stored;
    }
    withHeaders(store, children, headers);
    SketchUnion union = new SketchUnion();
    for (Rollup child : children) {
      Optional<Entry> part = child.sum(store, headers, columns, withQuantiles, onComputed);
      if (!part.isPresent()) {
        return part;
      }
      union.add(part.get());
    }
    Entry sum = union.pack();
    onComputed.accept(id, sum);
    return Optional.of(sum);
  }
}
