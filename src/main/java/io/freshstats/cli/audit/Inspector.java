package io.freshstats.cli.audit;

import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import io.freshstats.cli.BasicStats;
import io.freshstats.cli.ListenerState;
import io.freshstats.cli.Quantities;
import io.freshstats.cli.Terminal;
import io.freshstats.files.CountMode;
import io.freshstats.files.Decoding;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Presence;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.Sum;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Measures tables as the listener would, and compares. It holds one page of partitions at a time.
 */
final class Inspector implements AutoCloseable {
  /** Which rows are counted. Files that fit their fingerprint are not opened in any case. */
  enum Counting {
    NONE,
    WHERE_STORED,
    ALL
  }

  private final BroadcastGuard guard;
  private final ListenerState listener;
  private final Measurer measurer;
  private final Counting counting;
  private final Terminal terminal;

  Inspector(ListenerState listener, Counting counting, Terminal terminal) {
    this.guard = listener.settings.guard();
    this.listener = listener;
    this.measurer = listener.newMeasurer();
    this.counting = counting;
    this.terminal = terminal;
  }

  Inspection inspect(RemoteMetastore.RemoteTable remote) {
    StoredTable table = remote.stored;
    StatsTarget target = table.target();
    Inspection inspection = new Inspection(table.name());
    inspection.stored = BasicStats.of(target.statistics());
    Optional<Skip> skip = listener.skip(table, measurer);
    if (skip.isPresent()) {
      return inspection.skip(skip.get());
    }
    Optional<Measurement> total =
        table.isPartitioned()
            ? sumPartitions(remote, inspection)
            : measureOne(table, target, inspection);
    inspection.measured = total.map(BasicStats::of).orElse(BasicStats.UNKNOWN);
    PlannedSize planned = PlannedSize.ofTable(table, inspection.measured.size);
    inspection.planned = Optional.of(planned);
    if (total.isPresent() && !planned.isDefault()) {
      inspection.faults.addAll(
          faults(unguarded(planned.bytes, table, inspection), target.statistics(), total.get()));
    }
    return inspection;
  }

  /** The bytes on disk that a planned size stands for, which the guard may have raised. */
  private static OptionalLong unguarded(
      OptionalLong planned, StoredTable table, Inspection inspection) {
    if (!planned.equals(table.target().statistics().plannedSize())) {
      return planned;
    }
    if (planned.orElse(0) > table.lastMeasuredSize()
        && !inspection.guardedSize.isPresent()
        && !inspection.sizeInMemory.isPresent()) {
      // No file was opened here, so the listener's estimate is the only one.
      inspection.guardedSize = planned;
    }
    return OptionalLong.of(table.lastMeasuredSize());
  }

  Inspection inspect(StoredTable table, StatsTarget partition) {
    Inspection inspection = new Inspection(table.name());
    inspection.stored = BasicStats.of(partition.statistics());
    Optional<Skip> skip = listener.skip(table, measurer);
    if (skip.isPresent()) {
      return inspection.skip(skip.get());
    }
    Optional<Measurement> measured = measureOne(table, partition, inspection);
    inspection.measured = measured.map(BasicStats::of).orElse(BasicStats.UNKNOWN);
    inspection.planned =
        Optional.of(PlannedSize.ofPartition(table, partition, inspection.measured.size));
    measured.ifPresent(
        real ->
            inspection.faults.addAll(faults(inspection.stored.size, partition.statistics(), real)));
    return inspection;
  }

  private Optional<Measurement> measureOne(
      StoredTable table, StatsTarget target, Inspection inspection) {
    MeasureResult result =
        measure(table, singletonList(target), TableListing.NONE, Decoding.NONE, false).get(0);
    if (result.skip().isPresent()) {
      inspection.skip(result.skip().get());
    } else {
      noteProblems(result, "", inspection);
    }
    return measurement(result);
  }

  private Optional<Measurement> sumPartitions(
      RemoteMetastore.RemoteTable remote, Inspection inspection) {
    StoredTable table = remote.stored;
    List<String> names = remote.partitionNames();
    Decoding decoding = Decoding.of(guard, table, table.lastMeasuredSize() > 0 ? 0 : names.size());
    Sum sum = sum(remote, names, decoding, false, inspection);
    if (counting != Counting.NONE && sum.unmeasured() == 0 && guard.awaitsDecodedSizes(sum)) {
      // Only now is it known to be small, and so worth opening for its size in memory.
      inspection.forgetPartitions();
      sum = sum(remote, names, Decoding.ofSmallTable(guard), true, inspection);
    }
    inspection.partitions = sum.partitions();
    inspection.sizeInMemory = guard.sizeInMemory(table, sum);
    Optional<Measurement> total = guard.total(table, sum);
    if (total.isPresent()
        && total.get().plannedSize() > total.get().size()
        && !guard.awaitsDecodedSizes(sum)) {
      inspection.guardedSize = OptionalLong.of(total.get().plannedSize());
    }
    return total;
  }

  private Sum sum(
      RemoteMetastore.RemoteTable remote,
      List<String> names,
      Decoding decoding,
      boolean mustRead,
      Inspection inspection) {
    StoredTable table = remote.stored;
    AtomicInteger done = new AtomicInteger();
    try (TableListing listing = measurer.listTable(table, names.size()).join()) {
      return remote.sum(
          names,
          page -> {
            List<MeasureResult> results = measure(table, page, listing, decoding, mustRead);
            terminal.progress(
                table.name()
                    + ": "
                    + done.addAndGet(page.size())
                    + " of "
                    + names.size()
                    + " partitions");
            return IntStream.range(0, page.size())
                .mapToObj(i -> share(page.get(i), results.get(i), inspection))
                .collect(toList());
          });
    }
  }

  /** A location on a mount that is not there says nothing about the files. */
  private static Optional<Measurement> measurement(MeasureResult result) {
    return result.measurement().filter(found -> result.presence() != Presence.MISSING);
  }

  private static Sum.Share share(
      StatsTarget partition, MeasureResult result, Inspection inspection) {
    String name = partition.partitionName();
    result.skip().ifPresent(inspection::skip);
    noteProblems(result, name + ": ", inspection);
    if (!measurement(result).isPresent()) {
      return Sum.Share.UNMEASURED;
    }
    Measurement measured = result.measurement().get();
    StatsParameters stored = partition.statistics();
    if (!faults(stored.number(TOTAL_SIZE), stored, measured).isEmpty()) {
      inspection.addStalePartition(name);
    }
    return Sum.Share.of(name, measured);
  }

  private static void noteProblems(MeasureResult result, String prefix, Inspection inspection) {
    Optional<RowCount> rows = measurement(result).map(Measurement::rows);
    if (!rows.isPresent()) {
      String missing = "nothing is found at " + result.target().storage().location();
      inspection.fail(
          prefix + (result.presence() == Presence.MISSING ? missing : result.problem()));
    } else if (!rows.get().value().isPresent() && !inspection.countProblem.isPresent()) {
      inspection.countProblem = Optional.of(prefix + rows.get().reason());
    }
  }

  /** A stored count of 0 is no fault by itself: writers leave it behind, and readers ignore it. */
  private static List<String> faults(
      OptionalLong size, StatsParameters stored, Measurement measured) {
    List<String> faults = new ArrayList<>();
    if (size.isPresent() && size.getAsLong() != measured.size()) {
      faults.add(Quantities.error(size.getAsLong(), measured.size()));
    }
    OptionalLong rows = storedCount(stored);
    OptionalLong realRows = measured.rows().value();
    if (rows.orElse(0) > 0 && realRows.isPresent() && !rows.equals(realRows)) {
      faults.add(
          Quantities.count(rows.getAsLong(), "row") + " stored for " + Quantities.number(realRows));
    }
    return faults;
  }

  private static OptionalLong storedCount(StatsParameters stored) {
    OptionalLong sparks = stored.number(SPARK_NUM_ROWS);
    return sparks.isPresent() ? sparks : stored.number(NUM_ROWS);
  }

  private List<MeasureResult> measure(
      StoredTable table,
      List<StatsTarget> targets,
      TableListing listing,
      Decoding decoding,
      boolean mustRead) {
    boolean checksCounts =
        counting == Counting.WHERE_STORED
            && Stream.concat(Stream.of(table.target()), targets.stream())
                .anyMatch(target -> storedCount(target.statistics()).orElse(0) > 0);
    CountMode mode =
        mustRead || checksCounts || counting == Counting.ALL
            ? CountMode.ALL_COUNTS
            : CountMode.SIZES_ONLY;
    List<StatsTarget> asked = targets.stream().map(this::withoutUnverifiedCount).collect(toList());
    return measurer.measureAndWait(table.name(), asked, mode, listing, decoding);
  }

  /**
   * A count that Hive has flagged was not measured, even if the fingerprint repeats it. And where a
   * fingerprint says that a file gave no count, only reading again says which, and why.
   */
  private StatsTarget withoutUnverifiedCount(StatsTarget target) {
    StatsParameters stored = target.statistics();
    boolean refused =
        counting == Counting.ALL
            && stored
                .fingerprint()
                .filter(old -> old.measurement().rows().state() == RowCount.State.UNCOUNTABLE)
                .isPresent();
    return refused || stored.isFlaggedAccurate()
        ? target.withStatistics(StatsParameters.of(emptyMap()))
        : target;
  }

  @Override
  public void close() {
    measurer.close();
  }
}
