package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import com.google.auto.value.extension.memoized.Memoized;
import com.google.common.base.Strings;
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
    return new AutoValue_PartitionOutline(id, name, location, Strings.nullToEmpty(fingerprint));
  }

  public abstract long id();

  /** Empty for an unpartitioned table. */
  public abstract String name();

  public abstract String location();

  abstract String fingerprint();

  /** What we last measured there, according to the fingerprint. */
  @Memoized
  public Optional<Measurement> recorded() {
    return Fingerprint.parse(fingerprint()).map(Fingerprint::measurement);
  }

  /** Whether the files that we last measured have this digest. */
  public boolean hasFiles(long filesDigest) {
    return recorded().isPresent() && recorded().get().filesDigest() == filesDigest;
  }
}
