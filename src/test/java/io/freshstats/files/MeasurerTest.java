package io.freshstats.files;

import static io.freshstats.testing.Directories.write;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Tables.settings;
import static io.freshstats.testing.Tables.stored;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import io.freshstats.testing.Client;
import io.freshstats.testing.guests.FaultyFileSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MeasurerTest {
  @TempDir Path directory;

  private Measurer measurer = newMeasurer();

  private static Measurer newMeasurer(String... settings) {
    Configuration configuration = new Configuration();
    configuration.set("fs.faulty.impl", FaultyFileSystem.class.getName());
    return new Measurer(settings(settings), configuration);
  }

  private void restartWith(String... settings) {
    measurer.close();
    measurer = newMeasurer(settings);
  }

  @AfterEach
  void close() {
    measurer.close();
  }

  private static StatsTarget hiveText(Object location) {
    return stored(Client.textTable("t", location)).target();
  }

  private StatsTarget spark(String provider, Map<String, String> options) {
    return StatsTarget.of(Storage.spark(directory.toString(), provider, options));
  }

  private MeasureResult find(StatsTarget subject) {
    return measurer
        .measure("t", List.of(subject), CountMode.ALL_COUNTS, TableListing.NONE)
        .join()
        .get(0);
  }

  private Measurement measure(StatsTarget subject) {
    MeasureResult finding = find(subject);
    return finding.measurement().orElseThrow(() -> new AssertionError(finding.problem()));
  }

  private static List<Long> figures(Measurement measured) {
    return List.of(measured.size(), measured.files(), measured.rows().value().orElse(-1));
  }

  @Test
  void stagingAndMarkerFilesAreNotData() {
    writeRows(directory.resolve("12:00 50% data"), 5);
    for (String hidden : List.of(".hive-staging/x", "_temporary/0/y", "_SUCCESS", ".z.crc")) {
      writeRows(directory.resolve(hidden), 100);
    }
    assertThat(figures(measure(hiveText(directory)))).containsExactly(50L, 1L, 5L);
  }

  @Test
  void sizeAndRowsAreOfTheFilesThatTheEngineReads() {
    writeRows(directory.resolve("top.txt"), 1);
    writeRows(directory.resolve("HIVE_UNION_SUBDIR_1/a.txt"), 1);
    writeRows(directory.resolve("HIVE_UNION_SUBDIR_2/a.log"), 1);
    assertThat(figures(measure(hiveText(directory)))).containsExactly(30L, 3L, 3L);
    assertThat(figures(measure(spark("text", Map.of())))).containsExactly(10L, 1L, 1L);
    assertThat(
            figures(
                measure(
                    spark(
                        "text", Map.of("RECURSIVEFILELOOKUP", "true", "pathglobfilter", "*.txt")))))
        .containsExactly(20L, 2L, 2L);

    writeRows(directory.resolve("day=1/a.txt"), 1);
    assertThat(find(spark("text", Map.of())).skip()).contains(Skip.PARTITIONS_ON_DISK);
  }

  @Test
  void aMissingDirectoryIsEmptyButAFailedListingOrAGlobIsNot() {
    assertThat(figures(measure(hiveText(directory.resolve("missing")))))
        .containsExactly(0L, 0L, 0L);
    assertThat(find(hiveText(directory.resolve("day-*"))).problem()).contains("glob");

    restartWith("schemes", "faulty");
    write(directory.resolve(".list-fails"), "");
    assertThat(find(hiveText("faulty://" + directory)).problem()).contains("injected failure");
  }

  @Test
  void aListingThatHangsIsGivenUp() throws IOException {
    restartWith("schemes", "faulty", "file.timeout", "100ms");
    Path hang = write(directory.resolve(".list-hangs"), "");
    assertThat(find(hiveText("faulty://" + directory)).timedOut()).isTrue();
    Files.delete(hang);
  }

  @Test
  void aCycleOfLinksEnds() throws IOException {
    Files.createSymbolicLink(directory.resolve("one"), directory);
    Files.createSymbolicLink(directory.resolve("two"), directory);
    assertThat(find(hiveText(directory)).problem())
        .contains(directory.toString(), "cycle of links");
  }

  @Test
  void addingOneFileTo10000OpensOne() throws IOException {
    for (int i = 0; i < 10_000; i++) {
      Files.writeString(directory.resolve("part-" + i), "row\n");
    }
    assertThat(measure(hiveText(directory)).rows().value()).hasValue(10_000);
    writeRows(directory.resolve("new"), 5);
    assertThat(measure(hiveText(directory)).rows().value()).hasValue(10_005);
    assertThat(measurer.metrics().filesRead()).isEqualTo(10_001);
  }

  @Test
  void aBadFileIsNamedAndNotReadAgainEvenAfterARestart() {
    Path bad = write(directory.resolve("cut.parquet"), "PAR1 secret content, and no footer");
    StatsTarget table = spark("parquet", Map.of());
    Measurement measured = measure(table);
    assertThat(measured.size()).isEqualTo(34);
    assertThat(measured.rows().reason()).contains(bad.toString()).doesNotContain("secret");

    write(directory.resolve("empty.parquet"), "");
    measured = measure(table);
    assertThat(measurer.metrics().filesRead()).isEqualTo(1);

    restartWith();
    StatsTarget fingerprinted = table.withStatistics(StatsPolicy.decide(table, measured).apply(0));
    assertThat(measure(fingerprinted).rows().state()).isEqualTo(RowCount.State.UNCOUNTABLE);
    assertThat(measurer.metrics().filesRead()).isZero();
  }

  @Test
  void aFileThatVanishesLeavesTheCountUnknownForNow() throws IOException {
    restartWith("schemes", "faulty");
    Path file = writeRows(directory.resolve("a"), 3);
    Path gate = write(directory.resolve(".answer-hangs"), "");
    var findings =
        measurer.measure(
            "t",
            List.of(hiveText("faulty://" + directory)),
            CountMode.ALL_COUNTS,
            TableListing.NONE);
    eventually().until(() -> Files.size(gate) > 0);
    Files.delete(file);
    Files.delete(gate);

    Measurement measured = findings.join().get(0).measurement().orElseThrow();
    assertThat(measured.size()).isEqualTo(30);
    assertThat(measured.rows().state()).isEqualTo(RowCount.State.FAILED);
    assertThat(measured.rows().reason()).contains(file.toString());
  }

  @Test
  void pastTheBudgetThereIsASizeAndNoRead() {
    restartWith("count.budget", "100B");
    writeRows(directory.resolve("a"), 10);
    assertThat(figures(measure(hiveText(directory)))).containsExactly(100L, 1L, 10L);
    writeRows(directory.resolve("b"), 1);
    assertThat(figures(measure(hiveText(directory)))).containsExactly(110L, 2L, -1L);
    assertThat(measurer.metrics().filesRead()).isEqualTo(1);
  }

  @Test
  void onlyAllowedLocationsAreRead() throws IOException {
    Path allowed = writeRows(directory.resolve("data/t/a"), 1).getParent();
    Path secret = writeRows(directory.resolve("data-secret/a"), 1).getParent();
    restartWith("paths", "file:" + directory.resolve("data"));
    assertThat(measure(hiveText(allowed)).rows().value()).hasValue(1);
    for (String location :
        List.of(secret.toString(), allowed + "/../../data-secret", "faulty://" + allowed)) {
      assertThat(find(hiveText(location)).skip()).as(location).contains(Skip.LOCATION_NOT_ALLOWED);
    }

    Files.createSymbolicLink(allowed.resolve("link"), secret.resolve("a"));
    assertThat(find(hiveText(allowed)).problem()).contains("leads out of hive.freshstats.paths");
  }
}
