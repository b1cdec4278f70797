package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Just enough of a partition, or of an unpartitioned table, to see whether its files have changed.
 */
@AutoValue
public abstract class PartitionOutline {
  /** Takes the text of the partition's fingerprint, or null if it has none. */
  public static PartitionOutline of(
      long id, String name, String location, @Nullable String fingerprint) {
    return new AutoValue_PartitionOutline(
        id, name, location, Fingerprint.parse(fingerprint).map(Fingerprint::measurement));
  }

  public abstract long id();

  /** Empty for an unpartitioned table. */
  public abstract String name();

  public abstract String location();

  /** What we last measured there, according to the fingerprint. */
  public abstract Optional<Measurement> recorded();

  /** Whether the files that we last measured have this digest. */
  public boolean hasFiles(long filesDigest) {
    return recorded().isPresent() && recorded().get().filesDigest() == filesDigest;
  }
}
