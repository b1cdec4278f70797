package io.freshstats.report;

import static io.freshstats.testing.MadeUpLog.MEGABYTE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.freshstats.eventlog.EventLog;
import io.freshstats.eventlog.LogReader;
import io.freshstats.eventlog.Omissions;
import io.freshstats.testing.Directories;
import io.freshstats.testing.MadeUpLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which joins and broadcasts the report finds, and how it compares two periods. */
class WorkloadTest {
  private static final String THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";

  @TempDir Path directory;
  private final MadeUpLog log = new MadeUpLog("app", Map.of());
  private final MadeUpLog earlier = new MadeUpLog("earlier", Map.of());

  private Workload read() throws IOException {
    Omissions omissions = new Omissions();
    Workload workload = new Workload(true, omissions);
    for (MadeUpLog each : List.of(earlier, log)) {
      Path file = Directories.write(directory.resolve("log"), each.text());
      new LogReader(omissions, bytes -> {})
          .read(
              EventLog.find(file.toString(), new Configuration(false), omissions).get(0),
              run -> workload.add(run, each.equals(earlier)));
    }
    workload.finish();
    assertThat(omissions.notes()).isEmpty();
    return workload;
  }

  @ParameterizedTest
  @CsvSource({"Inner, 101", "LeftOuter, 101", "LeftAnti, 101", "RightOuter, 0", "FullOuter, 0"})
  void onlyASideThatSparkMayBroadcastCounts(String type, long megabytes) throws IOException {
    log.query("q", 10, log.joinWithSmall(type, "db.small"));
    assertThat(read().totals.needlessBytes()).isEqualTo(megabytes * MEGABYTE);
  }

  @ParameterizedTest
  @CsvSource({"-1, 0", "512k, 0", "1048576, 1", "2MB, 1"})
  void theSessionsThresholdCounts(String threshold, int joins) throws IOException {
    log.query("q", 10, log.joinWithSmall("Inner", "db.small"), "", Map.of(THRESHOLD, threshold));
    assertThat(read().totals.lostBroadcasts()).isEqualTo(joins);
  }

  @Test
  void aTableThatSparkHasListedHadASize() throws IOException {
    ObjectNode listed = log.scan("db.listed", MEGABYTE);
    ((ObjectNode) listed.get("metadata")).put("Location", "InMemoryFileIndex(1 paths)[file:/x]");
    log.query(
        "hinted",
        10,
        log.join("Inner", 1, log.shuffle(9, log.scan("db.small", 9)), log.shuffle(9, listed)));
    assertThat(read().tables()).isEmpty();
  }

  @Test
  void tablesAreRankedByWhatAllRunsHaveCost() throws IOException {
    Stream.of("db.once", "db.twice", "db.twice")
        .forEach(table -> log.query("q", 10, log.joinWithSmall("Inner", table)));
    assertThat(read().tables())
        .map(cost -> cost.table + " " + cost.shuffledBytes() / MEGABYTE)
        .containsExactly("db.twice 202", "db.once 101");
  }

  @Test
  void aShuffleThatAnotherOperatorNeedsIsNotSaved() throws IOException {
    ObjectNode facts = log.shuffle(100 * MEGABYTE, log.scan("db.facts", 1000 * MEGABYTE));
    ObjectNode small = log.shuffle(MEGABYTE, log.scan("db.small", MEGABYTE));
    log.query(
        "reused",
        10,
        log.operator(
            "Union",
            Map.of(),
            log.join("Inner", 1, facts, small),
            log.join("Inner", 1, facts, facts)));
    assertThat(read().totals.needlessBytes()).isEqualTo(MEGABYTE);
  }

  @Test
  void rowsThatALaterJoinWouldShuffleInsteadAreNotSaved() throws IOException {
    ObjectNode keepsHalf =
        log.join(
            "Inner",
            500,
            log.shuffle(9000, log.scan("db.facts", 1000 * MEGABYTE)),
            log.shuffle(1000, log.scan("db.small", 9)));
    log.query(
        "q",
        10,
        log.join("Inner", 1, keepsHalf, log.shuffle(9, log.scan("db.other", 1000 * MEGABYTE))));
    assertThat(read().totals.needlessBytes()).isEqualTo(5000);
  }

  @ParameterizedTest
  @CsvSource({"10, 65, 0", "10000000, 120, 1", "10, 300, 1", "10000000, 0, 1", "1000, 0, 0"})
  void aBroadcastIsLargeByItsRowsOrItsMemoryButNotByOneEmptyPage(
      long rows, long megabytes, int found) throws IOException {
    ObjectNode filter =
        log.operator("Filter x", Map.of("number of output rows", rows), log.scan("db.grown", 9));
    log.query(
        "q",
        10,
        log.operator("BroadcastExchange", Map.of("data size", megabytes * MEGABYTE), filter));
    assertThat(read().totals.largeBroadcasts()).isEqualTo(found);
  }

  @Test
  void runsMatchWhateverTheirConstantsAndLossesComeFirst() throws IOException {
    for (long millis : new long[] {1000, 9000, 1100}) {
      earlier.query("daily", millis, earlier.scan("db.t", 9, "[EqualTo(id," + millis + ")]"));
    }
    log.query("renamed", 400, log.scan("db.t", 9, "[IsNotNull(id), EqualTo(id,7)]"));
    log.query("another filter", 400, log.scan("db.t", 9, "[LessThan(id,7)]"));
    Stream.of("slow", "noisy", "broken", "gone")
        .forEach(name -> earlier.query(name, 1000, earlier.scan("db." + name, 9)));
    log.query("slow", 2000, log.scan("db.slow", 9)).query("noisy", 1080, log.scan("db.noisy", 9));
    log.query("broken", 1, log.scan("db.broken", 9), "out of memory", Map.of());
    log.query("SET x", 1, log.operator("Execute SetCommand", Map.of()));

    Comparison comparison = read().comparison().orElseThrow();

    assertThat(comparison.matched)
        .map(
            query ->
                query.description + " " + query.change().orElseThrow() + " " + query.savedMillis())
        .containsExactly(
            "broken NOW_FAILS 0", "slow SLOWER -1000", "noisy SAME -80", "daily FASTER 700");
    assertThat(List.of(comparison.onlyBefore, comparison.onlyAfter)).containsExactly(1L, 1L);
    assertThat(comparison.sumAfter(Runs.Figure.MILLIS)).isEqualTo(400 + 2000 + 1080);
  }

  @Test
  void aDailyJobMatchesAlthoughItsTableIsNamedByTheDay() throws IOException {
    earlier
        .query("q", 10, earlier.scan("db.stage_20250301", 9))
        .query("q", 10, earlier.scan("db.t1", 9));
    log.query("q", 10, log.scan("db.stage_20250302", 9)).query("q", 10, log.scan("db.t2", 9));
    assertThat(read().comparison().orElseThrow().matched).hasSize(1);
  }

  @Test
  void aWindowOverTheJoinsKeyWouldStillShuffle() throws IOException {
    ObjectNode keepsAll =
        log.join(
            "Inner",
            1000,
            log.shuffle(9000, log.scan("db.facts", 1000 * MEGABYTE)),
            log.shuffle(1000, log.scan("db.small", 9)));
    log.query("q", 10, log.operator("Window [x]", Map.of(), keepsAll));
    assertThat(read().totals.needlessBytes()).isZero();
  }

  @Test
  void theDeepestPlanThatIsReadIsExaminedToo() throws IOException {
    ObjectNode plan =
        log.operator(
            "Project [" + "... 99999 more fields, ".repeat(3000) + "]",
            Map.of(),
            log.scan("db.facts", 1000 * MEGABYTE));
    for (int joins = 0; joins < 240; joins++) {
      plan = log.join("Inner", 1, log.shuffle(10, plan), log.shuffle(10, log.scan("db.small", 9)));
    }
    log.query("q", 10, plan);
    assertThat(read().totals.lostBroadcasts()).isEqualTo(240);
  }
}
