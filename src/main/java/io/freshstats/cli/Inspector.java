package io.freshstats.cli;

import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import io.freshstats.files.CountMode;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.ReadOptions;
import io.freshstats.files.TableListing;
import io.freshstats.hive.RemoteMetastore.RemoteTable;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.ColumnRecord;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Presence;
import io.freshstats.stats.PublicationMark;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.RowCount.State;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableTotals;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Measures one table as the listener would, and compares. It holds one page of it at a time. */
final class Inspector {
  /** Which rows are counted. Files that fit their fingerprint are not opened in any case. */
  enum Counting {
    NONE,
    WHERE_STORED,
    ALL
  }

  private final ListenerState listener;
  private final Measurer measurer;
  private final Counting counting;
  private final Terminal terminal;
  private final RemoteTable remote;
  private final StoredTable table;
  private final Inspection inspection;

  Inspector(
      ListenerState listener,
      Measurer measurer,
      Counting counting,
      Terminal terminal,
      RemoteTable remote) {
    this.listener = listener;
    this.measurer = measurer;
    this.counting = counting;
    this.terminal = terminal;
    this.remote = remote;
    this.table = remote.stored;
    this.inspection = new Inspection(table.name());
  }

  /** Takes the table's own target, or that of one of its partitions. Call it only once. */
  Inspection inspect(StatsTarget target) {
    inspection.stored = BasicStats.of(target.statistics());
    Optional<Skip> skip = listener.skip(table, measurer);
    if (skip.isPresent()) {
      return inspection.skip(skip.get());
    }
    Optional<Measurement> measured =
        target.isPartitionedTable() ? sumPartitions() : measureOne(target);
    inspection.measured = measured.map(BasicStats::of).orElse(BasicStats.UNKNOWN);
    boolean partition = target.kind() == StatsTarget.Kind.PARTITION;
    PlannedSize planned = PlannedSize.of(table, target, inspection.measured.size);
    inspection.planned = Optional.of(planned);
    if (measured.isPresent() && (partition || !planned.isDefault())) {
      OptionalLong size = partition ? inspection.stored.size : unguarded(planned.bytes);
      noteFaults(size, target.statistics(), measured.get());
    }
    measured.ifPresent(files -> lookAhead(target, files));
    return inspection;
  }

  /**
   * Compares the sums over some of the table's partitions. Call it in the place of {@link
   * #inspect}.
   */
  Inspection inspectTogether(List<String> partitions) {
    inspection.partitions = partitions.size();
    Optional<Skip> skip = listener.skip(table, measurer);
    if (skip.isPresent()) {
      return inspection.skip(skip.get());
    }
    inspection.stored = BasicStats.ZERO;
    inspection.measured = BasicStats.ZERO;
    for (List<StatsTarget> page : remote.pages(partitions)) {
      List<MeasureResult> results = measure(page, TableListing.NONE, ReadOptions.NONE, false);
      for (int i = 0; i < page.size(); i++) {
        comparePartition(page.get(i), results.get(i));
        inspection.stored = inspection.stored.plus(BasicStats.of(page.get(i).statistics()));
        inspection.measured =
            inspection.measured.plus(
                measurement(results.get(i)).map(BasicStats::of).orElse(BasicStats.UNKNOWN));
      }
    }
    if (inspection.analyzedPartitions > 0) {
      inspection.columns =
          inspection.unanalyzedPartitions > 0
              ? Inspection.Columns.WAITING
              : Inspection.Columns.CURRENT;
    }
    return inspection;
  }

  private void lookAhead(StatsTarget target, Measurement measured) {
    StatsParameters wanted = StatsPolicy.decide(target, measured).apply(System.currentTimeMillis());
    inspection.columns = columns(target, measured, wanted);
    if (!listener.settings.guard().isSmall(measured.size())) {
      inspection.sweepCost.leaveOldFilesUnopened();
    }
    // Without a look into its files, it is not known what the guard will make of a small table.
    if (measured.plannedSize() != BroadcastGuard.UNKNOWN_SIZE) {
      StoredTable after =
          target.kind() == StatsTarget.Kind.PARTITION ? table : table.withStatistics(wanted);
      inspection.plannedAfter =
          PlannedSize.of(after, target.withStatistics(wanted), inspection.measured.size).bytes;
    }
  }

  private Inspection.Columns columns(
      StatsTarget target, Measurement measured, StatsParameters wanted) {
    if (inspection.unanalyzedPartitions > 0
        && PublicationMark.isOn(wanted)
        && target.statistics().takesDeliveries()) {
      return Inspection.Columns.WAITING;
    }
    if (!wanted.sparkColumns().isEmpty()
        || ColumnRecord.current(target, measured.filesDigest()).isPresent()) {
      return Inspection.Columns.CURRENT;
    }
    return inspection.analyzedPartitions > 0 ? Inspection.Columns.WAITING : Inspection.Columns.NONE;
  }

  /** The bytes on disk that a planned size stands for, which the guard may have raised. */
  private OptionalLong unguarded(OptionalLong planned) {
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

  private Optional<Measurement> measureOne(StatsTarget target) {
    MeasureResult result =
        measure(singletonList(target), TableListing.NONE, ReadOptions.NONE, false).get(0);
    if (result.skip().isPresent()) {
      inspection.skip(result.skip().get());
    } else {
      noteProblems(result, "");
    }
    inspection.sweepCost.listed(measurement(result).map(Measurement::files).orElse(0L));
    return measurement(result);
  }

  private Optional<Measurement> sumPartitions() {
    BroadcastGuard guard = listener.settings.guard();
    List<String> names = remote.partitionNames();
    ReadOptions decoding =
        ReadOptions.of(guard, table, table.lastMeasuredSize() > 0 ? 0 : names.size());
    TableTotals sum = sum(names, decoding, false);
    if (counting != Counting.NONE && sum.unmeasured() == 0 && guard.awaitsDecodedSizes(sum)) {
      // Only now is it known to be small, and so worth opening for its size in memory.
      inspection.stalePartitions.clear();
      inspection.analyzedPartitions = 0;
      inspection.unanalyzedPartitions = 0;
      inspection.countProblem = Optional.empty();
      inspection.sweepCost = new SweepCost();
      sum = sum(names, ReadOptions.ofSmallTable(guard), true);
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

  private TableTotals sum(List<String> names, ReadOptions decoding, boolean mustRead) {
    TableTotals sum = new TableTotals();
    try (TableListing listing = measurer.listFlat(table, names.size(), names.size()).join()) {
      boolean flat = listing.isComplete();
      long files = 0;
      for (List<StatsTarget> page : remote.pages(names)) {
        List<MeasureResult> results = measure(page, listing, decoding, mustRead);
        for (int i = 0; i < page.size(); i++) {
          sum.add(comparePartition(page.get(i), results.get(i)));
          long found = measurement(results.get(i)).map(Measurement::files).orElse(0L);
          files += found;
          if (!flat) {
            inspection.sweepCost.listed(found);
          }
        }
        terminal.progress(
            table.name() + ": " + sum.partitions() + " of " + names.size() + " partitions");
      }
      if (flat) {
        inspection.sweepCost.listed(files);
      }
    }
    return sum;
  }

  /** A location on a mount that is not there says nothing about the files. */
  private static Optional<Measurement> measurement(MeasureResult result) {
    return result.measurement().filter(found -> result.presence() != Presence.MISSING);
  }

  /** Notes what is wrong with a partition, and returns its part in the table's total. */
  private TableTotals.Part comparePartition(StatsTarget partition, MeasureResult result) {
    String name = partition.partitionName();
    result.skip().ifPresent(inspection::skip);
    noteProblems(result, name + ": ");
    if (!measurement(result).isPresent()) {
      return TableTotals.Part.UNMEASURED;
    }
    Measurement measured = result.measurement().get();
    if (StatsPolicy.misdescribes(partition.statistics(), measured)) {
      inspection.stalePartitions.add(name);
    }
    if (ColumnRecord.current(partition, measured.filesDigest()).isPresent()) {
      inspection.analyzedPartitions++;
    } else if (measured.size() > 0) {
      inspection.unanalyzedPartitions++;
    }
    return TableTotals.Part.of(name, measured);
  }

  private void noteProblems(MeasureResult result, String prefix) {
    Optional<RowCount> rows = measurement(result).map(Measurement::rows);
    if (!rows.isPresent()) {
      String missing = "nothing is found at " + result.target().storage().location();
      inspection.fail(
          prefix + (result.presence() == Presence.MISSING ? missing : result.problem()));
    } else if (!rows.get().value().isPresent() && !inspection.countProblem.isPresent()) {
      inspection.countProblem = Optional.of(prefix + rows.get().reason());
    }
  }

  private void noteFaults(OptionalLong size, StatsParameters stored, Measurement measured) {
    if (StatsPolicy.isWrongSize(size, measured)) {
      inspection.faults.add(Quantities.error(size.getAsLong(), measured.size()));
    }
    if (StatsPolicy.hasWrongCount(stored, measured)) {
      String rows = Quantities.count(stored.plannedRows(), "row");
      inspection.faults.add(rows + " stored for " + Quantities.number(measured.rows().value()));
    }
  }

  private List<MeasureResult> measure(
      List<StatsTarget> targets, TableListing listing, ReadOptions decoding, boolean mustRead) {
    boolean checksCounts =
        counting == Counting.WHERE_STORED
            && Stream.concat(Stream.of(table.target()), targets.stream())
                .anyMatch(target -> target.statistics().plannedRows() > 0);
    CountMode mode =
        mustRead || checksCounts || counting == Counting.ALL
            ? CountMode.ALL_COUNTS
            : CountMode.SIZES_ONLY;
    List<StatsTarget> asked = targets.stream().map(this::withoutUnverifiedCount).collect(toList());
    return measurer.measureAndWait(
        table.name(),
        asked,
        mode,
        listing,
        decoding.withGate(inspection.sweepCost.gate(listener.settings)));
  }

  /**
   * A count that Hive has flagged was not measured, even if the fingerprint repeats it. And where a
   * fingerprint says that a file gave no count, only reading again says which, and why.
   */
  private StatsTarget withoutUnverifiedCount(StatsTarget target) {
    StatsParameters stored = target.statistics();
    boolean refused =
        counting == Counting.ALL
            && stored.recorded().filter(old -> old.rows().state() == State.UNCOUNTABLE).isPresent();
    return refused || stored.isFlaggedAccurate()
        ? target.withStatistics(StatsParameters.NONE)
        : target;
  }
}
