package io.freshstats.cli;

import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import io.freshstats.files.CountMode;
import io.freshstats.files.Decoding;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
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

  final BroadcastGuard guard;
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

  /** Why a table is left alone, as far as that shows without listing its data. */
  Optional<Skip> skip(StoredTable table) {
    Optional<Skip> skip = listener.skip(table);
    return !skip.isPresent() && table.isPartitioned() && measurer.isStreamingSink(table).join()
        ? Optional.of(Skip.STREAMING_SINK)
        : skip;
  }

  Inspection inspect(RemoteMetastore.RemoteTable remote) {
    StoredTable table = remote.stored;
    StatsTarget subject = table.target();
    Inspection result = new Inspection(table.name());
    result.stored = Figures.of(subject.statistics());
    Optional<Skip> skip = skip(table);
    if (skip.isPresent()) {
      return result.skip(skip.get());
    }
    Optional<Measurement> total =
        table.isPartitioned() ? sumPartitions(remote, result) : measureOne(table, subject, result);
    result.measured = total.map(Figures::of).orElse(Figures.UNKNOWN);
    PlannedSize planned = PlannedSize.ofTable(table, result.measured.size);
    result.planned = Optional.of(planned);
    if (total.isPresent() && !planned.isDefault()) {
      result.faults.addAll(
          faults(unguarded(planned.bytes, table, result), subject.statistics(), total.get()));
    }
    return result;
  }

  /** The bytes on disk that a planned size stands for, which the guard may have raised. */
  private static OptionalLong unguarded(
      OptionalLong planned, StoredTable table, Inspection result) {
    if (!planned.equals(table.target().statistics().plannedSize())) {
      return planned;
    }
    if (planned.orElse(0) > table.lastMeasuredSize()
        && !result.guardedSize.isPresent()
        && !result.sizeInMemory.isPresent()) {
      // No file was opened here, so the listener's estimate is the only one.
      result.guardedSize = planned;
    }
    return OptionalLong.of(table.lastMeasuredSize());
  }

  Inspection inspect(StoredTable table, StatsTarget partition) {
    Inspection result = new Inspection(table.name());
    result.stored = Figures.of(partition.statistics());
    Optional<Skip> skip = skip(table);
    if (skip.isPresent()) {
      return result.skip(skip.get());
    }
    Optional<Measurement> measured = measureOne(table, partition, result);
    result.measured = measured.map(Figures::of).orElse(Figures.UNKNOWN);
    result.planned = Optional.of(PlannedSize.ofPartition(table, partition, result.measured.size));
    measured.ifPresent(
        real -> result.faults.addAll(faults(result.stored.size, partition.statistics(), real)));
    return result;
  }

  private Optional<Measurement> measureOne(
      StoredTable table, StatsTarget subject, Inspection result) {
    MeasureResult finding =
        measure(table, singletonList(subject), TableListing.NONE, Decoding.NONE, false).get(0);
    if (finding.skip().isPresent()) {
      result.skip(finding.skip().get());
    } else {
      noteProblems(finding, "", result);
    }
    return measurement(finding);
  }

  private Optional<Measurement> sumPartitions(
      RemoteMetastore.RemoteTable remote, Inspection result) {
    StoredTable table = remote.stored;
    List<String> names = remote.partitionNames();
    Decoding decoding = Decoding.of(guard, table, table.lastMeasuredSize() > 0 ? 0 : names.size());
    Sum sum = sum(remote, names, decoding, false, result);
    if (counting != Counting.NONE && sum.unmeasured() == 0 && guard.awaitsDecodedSizes(sum)) {
      // Only now is it known to be small, and so worth opening for its size in memory.
      result.forgetPartitions();
      sum = sum(remote, names, Decoding.ofSmallTable(guard), true, result);
    }
    result.partitions = sum.partitions();
    result.sizeInMemory = guard.sizeInMemory(table, sum);
    Optional<Measurement> total = guard.total(table, sum);
    if (total.isPresent()
        && total.get().plannedSize() > total.get().size()
        && !guard.awaitsDecodedSizes(sum)) {
      result.guardedSize = OptionalLong.of(total.get().plannedSize());
    }
    return total;
  }

  private Sum sum(
      RemoteMetastore.RemoteTable remote,
      List<String> names,
      Decoding decoding,
      boolean mustRead,
      Inspection result) {
    StoredTable table = remote.stored;
    Sum sum = new Sum();
    try (TableListing listing = measurer.listTable(table, names.size()).join()) {
      remote.forEachPage(
          names,
          page -> {
            List<MeasureResult> findings = measure(table, page, listing, decoding, mustRead);
            for (int i = 0; i < page.size(); i++) {
              sum.add(share(page.get(i), findings.get(i), result));
            }
            terminal.progress(
                table.name() + ": " + sum.partitions() + " of " + names.size() + " partitions");
          });
    }
    return sum;
  }

  /** A location on a mount that is not there says nothing about the files. */
  private static Optional<Measurement> measurement(MeasureResult finding) {
    return finding.measurement().filter(found -> finding.presence() != Presence.MISSING);
  }

  private static Sum.Share share(StatsTarget partition, MeasureResult finding, Inspection result) {
    String name = partition.partitionName();
    finding.skip().ifPresent(result::skip);
    noteProblems(finding, name + ": ", result);
    if (!measurement(finding).isPresent()) {
      return Sum.Share.UNMEASURED;
    }
    Measurement measured = finding.measurement().get();
    StatsParameters stored = partition.statistics();
    if (!faults(stored.number(TOTAL_SIZE), stored, measured).isEmpty()) {
      result.addStalePartition(name);
    }
    return Sum.Share.of(name, measured);
  }

  private static void noteProblems(MeasureResult finding, String prefix, Inspection result) {
    Optional<RowCount> rows = measurement(finding).map(Measurement::rows);
    if (!rows.isPresent()) {
      String missing = "nothing is found at " + finding.target().storage().location();
      result.fail(prefix + (finding.presence() == Presence.MISSING ? missing : finding.problem()));
    } else if (!rows.get().value().isPresent() && !result.countProblem.isPresent()) {
      result.countProblem = Optional.of(prefix + rows.get().reason());
    }
  }

  /** A stored count of 0 is no fault by itself: writers leave it behind, and readers ignore it. */
  private static List<String> faults(
      OptionalLong size, StatsParameters stored, Measurement measured) {
    List<String> faults = new ArrayList<>();
    if (size.isPresent() && size.getAsLong() != measured.size()) {
      faults.add(Words.error(size.getAsLong(), measured.size()));
    }
    OptionalLong rows = storedCount(stored);
    OptionalLong realRows = measured.rows().value();
    if (rows.orElse(0) > 0 && realRows.isPresent() && !rows.equals(realRows)) {
      faults.add(Words.count(rows.getAsLong(), "row") + " stored for " + Words.number(realRows));
    }
    return faults;
  }

  private static OptionalLong storedCount(StatsParameters stored) {
    OptionalLong sparks = stored.number(SPARK_NUM_ROWS);
    return sparks.isPresent() ? sparks : stored.number(NUM_ROWS);
  }

  private List<MeasureResult> measure(
      StoredTable table,
      List<StatsTarget> subjects,
      TableListing listing,
      Decoding decoding,
      boolean mustRead) {
    boolean checksCounts =
        counting == Counting.WHERE_STORED
            && Stream.concat(Stream.of(table.target()), subjects.stream())
                .anyMatch(subject -> storedCount(subject.statistics()).orElse(0) > 0);
    CountMode effort =
        mustRead || checksCounts || counting == Counting.ALL
            ? CountMode.ALL_COUNTS
            : CountMode.SIZES_ONLY;
    List<StatsTarget> asked = subjects.stream().map(this::withoutHearsay).collect(toList());
    return measurer.measureAndWait(table.name(), asked, effort, listing, decoding);
  }

  /** As the listener would, which takes a flagged count on trust. */
  List<MeasureResult> measure(
      StoredTable table, List<StatsTarget> subjects, CountMode effort, TableListing listing) {
    return measurer.measureAndWait(table.name(), subjects, effort, listing, Decoding.NONE);
  }

  /**
   * A count that Hive has flagged was not measured, even if the fingerprint repeats it. And where a
   * fingerprint says that a file gave no count, only reading again says which, and why.
   */
  private StatsTarget withoutHearsay(StatsTarget subject) {
    StatsParameters stored = subject.statistics();
    boolean refused =
        counting == Counting.ALL
            && stored
                .fingerprint()
                .filter(old -> old.measurement().rows().state() == RowCount.State.UNCOUNTABLE)
                .isPresent();
    return refused || stored.isFlaggedAccurate()
        ? subject.withStatistics(StatsParameters.of(emptyMap()))
        : subject;
  }

  @Override
  public void close() {
    measurer.close();
  }
}
