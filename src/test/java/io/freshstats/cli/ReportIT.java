package io.freshstats.cli;

import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The report of the release archive, on the event logs of real Sparks. */
class ReportIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String FACTS =
      "CREATE TABLE facts USING parquet PARTITIONED BY (p) AS SELECT xxhash64(id) AS amount, id %"
          + " 50 AS k, id % 2 AS p FROM range(60000)";
  private static final String SMALL =
      "CREATE TABLE %s %s PARTITIONED BY (p) AS SELECT id AS k, id %% 2 AS p FROM range(50)";
  private static final String JOIN =
      "SELECT max(amount) FROM facts JOIN %s USING (k) WHERE amount != %d";

  private static Release release;

  @BeforeAll
  static void unpack() throws IOException {
    release = Release.unpackInto(servers.newDirectory("release"));
  }

  private static Map<String, String> settings(Path logs, String codec) {
    Map<String, String> settings = new HashMap<>(Spark.loggingTo(logs));
    settings.put("spark.sql.autoBroadcastJoinThreshold", "100k");
    settings.put("spark.eventLog.compress", "true");
    settings.put("spark.eventLog.compression.codec", codec);
    return settings;
  }

  private static JsonNode report(Object... arguments) throws IOException {
    Object[] command = Stream.concat(Stream.of("report", "--json"), Stream.of(arguments)).toArray();
    return release.run(command).exitsWith(0).json();
  }

  @Test
  void whatItEstimatesBeforeTheSwitchIsWhatItMeasuresAfterwards() throws Exception {
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .set("hive.freshstats.enabled.by.default", "false"));
    Path logs = servers.newDirectory("logs");
    Map<String, String> settings = settings(logs, "lz4");
    settings.put("spark.myapp.apiKey", "unredacted-key");
    Spark spark = servers.startSpark(metastore, settings);
    spark.sql(FACTS);
    spark.sql(SMALL.formatted("files", "USING parquet"));
    spark.sql(SMALL.formatted("serde", "STORED AS TEXTFILE"));
    spark.sql("CREATE TABLE grown STORED AS TEXTFILE AS SELECT '1' AS k");
    writeRows(
        Path.of(URI.create(metastore.client().get("grown").getSd().getLocation()))
            .resolve("by-path"),
        200_000);
    runQueries(spark, 1);

    Instant switchedAt = Instant.now();
    spark.sql("ALTER DATABASE default SET DBPROPERTIES ('freshstats.enabled' = 'true')");
    for (String table : List.of("facts", "files", "serde", "grown")) {
      eventually()
          .until(() -> metastore.client().parameters(table).containsKey(Figures.SPARK_SIZE));
    }
    spark.newSession();
    runQueries(spark, 2);
    spark.stop();

    JsonNode all = report(logs);
    assertThat(all.get("tables").findValuesAsText("table"))
        .containsExactlyInAnyOrder("default.files", "default.serde", "default.grown");
    assertThat(all.at("/tables/2/largeBroadcasts").asInt()).isEqualTo(1);
    assertThat(all.get("leftOut")).isEmpty();

    JsonNode compared = report(logs, "--split", switchedAt);
    assertThat(compared.at("/comparison/matched").asInt()).isEqualTo(3);
    assertThat(compared.get("tables")).isEmpty();
    long saved = 0;
    for (JsonNode query : compared.get("queries")) {
      if (query.get("description").asText().matches(".* (files|serde)")) {
        saved +=
            query.at("/before/shuffledBytes").asLong()
                - query.at("/measured/shuffledBytes").asLong();
      }
    }
    assertThat(all.at("/summary/estimatedShuffledBytes").asLong())
        .isGreaterThan(500_000)
        .isCloseTo(saved, withinPercentage(5));

    Path page = logs.resolveSibling("report.html");
    assertThat(release.run("report", logs, "--html", page).exitsWith(0).out())
        .containsPattern("default.files +1 +~\\d")
        .doesNotContain("\033", "unredacted-key");
    assertThat(page).content().contains("\\u003Cimg").doesNotContain("<img", "unredacted-key");
  }

  private static void runQueries(Spark spark, int constant) {
    for (String table : List.of("files", "serde")) {
      spark.describeJobs("</script><img src=x>\033c unredacted-key " + table);
      spark.sql(JOIN.formatted(table, constant));
    }
    spark.describeJobs("stale");
    spark.sql("SELECT count(*) FROM range(500000) r JOIN grown g ON string(r.id) = g.k");
  }

  /** Spark 4 writes a rolling log by default. */
  static Stream<Arguments> otherSparks() {
    return Matrix.of(
        List.of(Arguments.of(Spark.Version.V3_3, "lzf"), Arguments.of(Spark.Version.V4_3, "zstd")),
        List.of(
            Arguments.of(Spark.Version.V3_4, "snappy"), Arguments.of(Spark.Version.V4_1, "lz4")));
  }

  @ParameterizedTest
  @MethodSource("otherSparks")
  void aLogIsReadWhileItsApplicationRunsAndAfterwards(Spark.Version version, String codec)
      throws Exception {
    Path logs = servers.newDirectory("logs");
    Spark spark =
        servers.closeLater(
            Spark.start(version, servers.newDirectory("spark"), settings(logs, codec)));
    spark.sql(FACTS);
    spark.sql(SMALL.formatted("small", "USING parquet"));
    spark.sql(
        "CREATE TABLE joined USING parquet AS "
            + JOIN.formatted("small", 0).replace("max(amount)", "amount"));
    assertThatThrownBy(() -> spark.sql("SELECT raise_error(string(k)) FROM small"))
        .isInstanceOf(Spark.QueryException.class);
    // This also waits until Spark has logged all events.
    long shuffled = spark.shuffledBytes();

    JsonNode running = report(logs);
    assertThat(running.at("/tables/0/table").asText()).isEqualTo("default.small");
    assertThat(running.at("/leftOut/0").asText()).contains("still running");

    spark.stop();
    JsonNode ended = report(logs);
    assertThat(ended.get("leftOut")).isEmpty();
    assertThat(ended.at("/summary/shuffledBytes").asLong()).isEqualTo(shuffled).isPositive();
    assertThat(ended.at("/summary/estimatedShuffledBytes").asLong()).isEqualTo(shuffled);
    assertThat(ended.at("/summary/taskMillis").asLong()).isPositive();
    assertThat(ended.findValuesAsText("failed")).containsExactly("0", "1");
  }

  @Test
  void badArgumentsGetOneLineWithTheNextStep() throws IOException {
    Path notes = Directories.write(servers.newDirectory("notes").resolve("notes.txt"), "no log");
    release.run("report", notes).failsWith(2, "notes.txt", "no Spark event log");
    release.run("report", notes + "-absent").failsWith(2, "notes.txt-absent");
    release.run("report", notes, "--split", "1 March").failsWith(2, "--split", "2025-03-01");
    release.run("report", "--before", notes).failsWith(2, "--after");
  }
}
