package io.freshstats.columns;

import static java.util.stream.Collectors.toList;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.io.ByteArrayDataOutput;
import io.freshstats.stats.Digest;
import java.io.DataInput;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The facts, apart from the files, that decide which rows or which values Spark reads. A column's
 * type is such a fact, and so is the delimiter of a text table. A sketch is stored under the {@link
 * #id} of its conditions, so a sketch is never used under other conditions than it was made in.
 *
 * <p>Each fact has a name that can follow the words "has another", such as "type". Only a digest of
 * its value is kept, because a table's options can hold secrets.
 */
@AutoValue
public abstract class ReadConditions implements Serializable {
  public static final ReadConditions NONE = of(ImmutableMap.of());

  abstract ImmutableSortedMap<String, Long> digests();

  /** A digest of all the facts. It is part of the store's format. */
  public abstract long id();

  public static ReadConditions of(Map<String, String> facts) {
    return ofDigests(Maps.transformValues(facts, Digest::of));
  }

  private static ReadConditions ofDigests(Map<String, Long> digests) {
    ImmutableSortedMap<String, Long> sorted = ImmutableSortedMap.copyOf(digests);
    long id = 0;
    for (Map.Entry<String, Long> fact : sorted.entrySet()) {
      id = Digest.of(fact.getKey(), fact.getValue(), id);
    }
    return new AutoValue_ReadConditions(sorted, id);
  }

  /** Returns the same conditions with another value of one fact. */
  public ReadConditions with(String name, String value) {
    Map<String, Long> changed = new HashMap<>(digests());
    changed.put(name, Digest.of(value));
    return ofDigests(changed);
  }

  /** The names of the facts that differ, including those that only one side has. */
  public List<String> differencesFrom(ReadConditions other) {
    return Sets.union(digests().keySet(), other.digests().keySet()).stream()
        .filter(name -> !Objects.equals(digests().get(name), other.digests().get(name)))
        .collect(toList());
  }

  public void writeTo(ByteArrayDataOutput out) {
    out.writeInt(digests().size());
    digests()
        .forEach(
            (name, digest) -> {
              out.writeUTF(name);
              out.writeLong(digest);
            });
  }

  public static ReadConditions readFrom(DataInput in) throws IOException {
    Map<String, Long> digests = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      digests.put(in.readUTF(), in.readLong());
    }
    return ofDigests(digests);
  }
}
