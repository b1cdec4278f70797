package io.freshstats.stats;

import java.util.Optional;

/**
 * How far a table's stored size can be trusted. The log, the commands and the docs use these names.
 *
 * <p>A <em>known change</em> is one that an event has reported or a check has found. It is
 * <em>measured</em> once its files have been listed and the table's total has been stored.
 *
 * <pre>
 * From                 When                                        To
 * FRESH, GUARDED       a change becomes known                      PENDING
 * FRESH, GUARDED       a listing fails, and no change is known     UNCHECKED
 * UNCHECKED            a change becomes known                      FAILING
 * PENDING              a listing fails                             FAILING
 * FAILING              it has failed for withdraw.after            WITHDRAWN
 * any                  all is listed, and all changes measured     FRESH or GUARDED
 * </pre>
 *
 * <p>The state is never stored or set. {@link #ofStored} and {@link #given} derive it from the
 * facts, so they hold all of these transitions.
 */
public enum SizeState {
  FRESH("its size is that of its files when they were last listed"),
  GUARDED("it is far larger in memory than on disk"),
  UNCHECKED("its last listing failed, and readers get the stored size"),
  PENDING("a change to it has not been measured yet"),
  FAILING("a change to it cannot be measured"),
  WITHDRAWN("its size is withdrawn until all of its files can be listed again");

  private final String meaning;

  SizeState(String meaning) {
    this.meaning = meaning;
  }

  /** The state of a table as far as its stored statistics show it. */
  public static SizeState ofStored(StatsParameters table) {
    Optional<Measurement> recorded = table.recorded();
    if (!recorded.isPresent()) {
      return table.isInvalidated() ? WITHDRAWN : PENDING;
    }
    // The guard plans a small table at the unknown size until its size in memory has been read.
    long planned = table.plannedSize().orElse(0);
    if (table.supplement().has(Supplement.Field.SUPPRESSED)
        || planned == BroadcastGuard.UNKNOWN_SIZE) {
      return PENDING;
    }
    return planned > recorded.get().size() ? GUARDED : FRESH;
  }

  /** Adds what only a running metastore knows to this state, which is from {@link #ofStored}. */
  public SizeState given(boolean hasUnmeasuredChange, boolean listingFails) {
    if (this == WITHDRAWN) {
      return WITHDRAWN;
    }
    if (hasUnmeasuredChange || this == PENDING) {
      return listingFails ? FAILING : PENDING;
    }
    return listingFails ? UNCHECKED : this;
  }

  /** Whether Spark gets no size on which it could broadcast the table. */
  public boolean isUnsized() {
    return this == PENDING || this == FAILING || this == WITHDRAWN;
  }

  /** A clause about the table, for the commands to print. */
  public String meaning() {
    return meaning;
  }
}
