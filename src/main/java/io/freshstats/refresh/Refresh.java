package io.freshstats.refresh;

import static java.util.Collections.singletonList;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.Decoding;
import io.freshstats.files.CountMode;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
import io.freshstats.refresh.Totals.Coverage;
import io.freshstats.stats.Amendments;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.StatsTarget;
import io.freshstats.support.Threads;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;

/** One refresh from end to end: read the catalog, list and count, decide, write, and sum. */
final class Refresh implements AutoCloseable {
  private static final int MAX_ATTEMPTS = 6;
  private static final long FIRST_PAUSE_MILLIS = 4;

  final Report report = new Report();

  private final Tools tools;
  private final TableMemory memory;
  private final Lane lane;
  private final Request request;
  private final Judge judge;
  private final long startedAt = Threads.now();
  private final BroadcastGuard guard;
  private CountMode effort;
  private Decoding decoding = Decoding.NONE;

  /** The table's alters when it was read, and whether a write had then suppressed its size. */
  private int altersAtStart;

  private boolean awaitedListing;

  private TableListing tableListing = TableListing.NONE;

  Refresh(Tools tools, TableMemory memory, Lane lane, Request request) {
    this.tools = tools;
    this.memory = memory;
    this.lane = lane;
    this.request = request;
    this.guard = tools.settings.guard();
    this.judge = new Judge(memory, request, report, tools.outcomes);
    this.effort = lane == Lane.COUNTS ? CountMode.ALL_COUNTS : CountMode.QUICK_COUNTS;
  }

  Step begin() throws SQLException {
    return retrying(0, () -> readTable(0));
  }

  private Step readTable(int attempt) throws SQLException {
    altersAtStart = memory.alters.get();
    Optional<StoredTable> found =
        memory.cancelled ? Optional.empty() : tools.catalog.table(memory.name);
    if (!found.isPresent()) {
      report.nothingToWatch = true;
      return Step.DONE;
    }
    StoredTable table = found.get();
    StatsTarget subject = table.target();
    Optional<Skip> skip = Skip.of(table);
    if (skip.isPresent()) {
      return skip(table, skip.get());
    }
    if (lane == Lane.RESTORE) {
      if (memory.lookOwed) {
        StatsTarget restored = subject.withStatistics(Amendments.restore(subject, guard));
        tools.publisher.write(memory.name, subject, Amendments.suppress(restored, guard));
      }
      return Step.DONE;
    }
    awaitedListing = Amendments.awaitsListing(subject.statistics(), guard);
    report.lastActivity = table.lastAlteredAt();
    if (!table.isPartitioned()) {
      return Step.after(
          measure(singletonList(subject)),
          findings -> settleTable(table, findings.get(0), attempt));
    }
    Boolean known = lane == Lane.TABLE ? null : memory.streamingSink;
    return Step.after(
        known == null ? tools.measurer.isStreamingSink(table) : completedFuture(known),
        sink -> {
          memory.streamingSink = sink;
          return retrying(0, () -> sink ? skip(table, Skip.STREAMING_SINK) : readPartitions(table));
        });
  }

  private Step skip(StoredTable table, Skip skip) throws SQLException {
    tools.outcomes.skipped(memory.name.toString(), skip);
    report.nothingToWatch = true;
    return skip.removesOurStatistics() ? Retraction.begin(tools, table) : Step.DONE;
  }

  private Step settleTable(StoredTable table, MeasureResult finding, int attempt) throws SQLException {
    if (finding.skip().isPresent()) {
      return skip(table, finding.skip().get());
    }
    StatsTarget subject = finding.target();
    StatsUpdate edit = judge(singletonList(finding)).get(0);
    report.empty =
        judge.measuredAll() && finding.measurement().filter(found -> found.size() == 0).isPresent();
    forgetMissingLocations();
    try {
      if (awaitedListing && memory.alters.get() != altersAtStart) {
        // Another write has overtaken this listing, and its own refresh is due.
        tools.publisher.write(memory.name, subject, Amendments.restore(subject, guard));
      } else if (judge.measuredAll()) {
        tools.publisher.write(memory.name, subject, edit.wanted());
      } else if (memory.doubts.exist()) {
        tools.publisher.holdOrWithdraw(memory, subject);
      }
      return Step.DONE;
    } catch (ConflictException conflict) {
      return later(attempt, conflict, () -> retrying(0, () -> readTable(attempt + 1)));
    }
  }

  private Step readPartitions(StoredTable table) throws SQLException {
    Pages pages = new Pages(tools.catalog, table, request.scope);
    report.partitions = pages.size();
    decoding = decoding(table, pages.size());
    return Step.after(
        tools.measurer.listTable(table, request.scope.isWhole() ? pages.size() : 0),
        listing -> {
          tableListing = listing;
          return nextPage(table, pages);
        });
  }

  private Decoding decoding(StoredTable table, int partitions) {
    boolean inTotal =
        table.lastMeasuredSize() > 0 && (lane == Lane.COUNTS || request.scope.isWhole());
    Decoding wanted = Decoding.of(guard, table, inTotal ? 0 : partitions);
    // Until they are in, the table has no size to show the client that waits.
    return request.priority() == Priority.WAITED
        ? wanted.waitingUpTo(tools.settings.waitLimit().toMillis())
        : wanted;
  }

  private Step nextPage(StoredTable table, Pages pages) throws SQLException {
    report.partitionsDone = pages.position();
    if (memory.cancelled) {
      return Step.DONE;
    }
    if (!pages.hasNext()) {
      return sum(true);
    }
    return retrying(
        0,
        () -> {
          Set<String> dropped = new HashSet<>(pages.nextNames());
          List<StatsTarget> page = new ArrayList<>(pages.next());
          page.forEach(partition -> dropped.remove(partition.partitionName()));
          dropped.forEach(name -> memory.doubts.settle(name, startedAt));
          if (lane == Lane.COUNTS) {
            page.removeIf(this::isRead);
          }
          return measurePage(table, pages, page, 0);
        });
  }

  private boolean isRead(StatsTarget partition) {
    StatsParameters stored = partition.statistics();
    return stored
        .fingerprint()
        .map(it -> it.measurement().withDecodedSize(stored.supplement().decodedSize()))
        .filter(it -> it.rows().state() != RowCount.State.PENDING)
        .filter(it -> it.decodedSize().isPresent() || !decoding.covers(it.size()))
        .isPresent();
  }

  private Step measurePage(StoredTable table, Pages pages, List<StatsTarget> page, int attempt) {
    return Step.after(measure(page), findings -> settlePage(table, pages, findings, attempt))
        .lookingAt(page.size());
  }

  private Step settlePage(StoredTable table, Pages pages, List<MeasureResult> findings, int attempt)
      throws SQLException {
    List<StatsUpdate> edits = judge(findings);
    long start = Threads.now();
    List<String> conflicted =
        tools.publisher.writeAll(memory.name, edits).stream()
            .map(StatsTarget::partitionName)
            .collect(Collectors.toList());
    report.oneOffMillis += Threads.now() - start;

    if (!findings.isEmpty() && findings.stream().allMatch(MeasureResult::timedOut) && pages.hasNext()) {
      // Every further page would wait as long.
      report.failed.addAll(request.scope);
      return sum(false);
    }
    if (conflicted.isEmpty() || attempt == MAX_ATTEMPTS) {
      conflicted.forEach(report.conflicted::add);
      return Step.then(() -> nextPage(table, pages));
    }
    Step.Rest again =
        () ->
            measurePage(
                table, pages, tools.catalog.partitionsNamed(table, conflicted), attempt + 1);
    return Step.after(pause(attempt), over -> retrying(0, again));
  }

  private Step sum(boolean reachedEnd) throws SQLException {
    boolean sawEverything =
        lane == Lane.TABLE && reachedEnd && judge.measuredAll() && report.conflicted.isEmpty();
    if (lane == Lane.TABLE && reachedEnd && judge.measuredAll()) {
      memory.doubts.settleRaisedBefore(startedAt);
    }
    if (reachedEnd) {
      forgetMissingLocations();
    }
    return retrying(
        0,
        () -> {
          boolean sinceWrite = awaitedListing && memory.alters.get() == altersAtStart;
          Coverage coverage =
              !sawEverything ? Coverage.SOME : sinceWrite ? Coverage.ALL_SINCE_WRITE : Coverage.ALL;
          Scope undecoded = tools.totals.publish(memory, request.scope, coverage, report);
          // What failed just now is tried again after a pause.
          if (report.unread.isEmpty() && report.failed.isEmpty()) {
            report.uncounted.addAll(undecoded);
          }
          return Step.DONE;
        });
  }

  private void forgetMissingLocations() {
    if (lane == Lane.TABLE && !judge.missedAny()) {
      memory.missingSince = -1;
    }
  }

  private CompletableFuture<List<MeasureResult>> measure(List<StatsTarget> subjects) {
    return tools.measurer.measure(memory.name, subjects, effort, tableListing, decoding);
  }

  private List<StatsUpdate> judge(List<MeasureResult> findings) {
    List<StatsUpdate> edits = findings.stream().map(judge::judge).collect(Collectors.toList());
    if (effort == CountMode.QUICK_COUNTS && !report.uncounted.isEmpty()) {
      // Counting is slow here, so the remaining sizes do not wait for it.
      effort = CountMode.SIZES_ONLY;
      report.oneOffMillis += Measurer.QUICK_MILLIS;
    }
    return edits;
  }

  /** Runs the rest of the refresh, and again after a pause if its first step had to give way. */
  private Step retrying(int attempt, Step.Rest rest) throws SQLException {
    try {
      return rest.run();
    } catch (ConflictException conflict) {
      return later(attempt, conflict, () -> retrying(attempt + 1, rest));
    }
  }

  private Step later(int attempt, ConflictException conflict, Step.Rest rest)
      throws ConflictException {
    if (attempt == MAX_ATTEMPTS) {
      throw conflict;
    }
    return Step.after(pause(attempt), over -> rest.run());
  }

  /**
   * Doubles with each attempt, and varies so that we do not fall into step with a client's loop.
   */
  private CompletableFuture<Boolean> pause(int attempt) {
    long least = FIRST_PAUSE_MILLIS << attempt;
    long millis = least + ThreadLocalRandom.current().nextLong(least);
    report.oneOffMillis += millis;
    return tools.pause(millis);
  }

  @Override
  public void close() {
    tableListing.close();
  }
}
