package io.freshstats.spark;

import static io.freshstats.testing.Figures.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Child;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A store on PostgreSQL that the last release wrote, and that then meets every kind of trouble. */
@Tag("slow")
class StoreFaultsIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final int PARTITIONS = 25;

  /** So many that the migration of the table takes several transactions. */
  private static final int COLUMNS = 100;

  private Metastore metastore;
  private DatabaseServer database;
  private Map<String, String> settings;
  private Spark spark;

  @Test
  void isMigratedWithoutAScanAndNeverFailsAStatement() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    database = servers.start(DatabaseServer.Product.POSTGRESQL);
    settings = new HashMap<>(metastore.sparkSettings());
    settings.putAll(database.storeSettings());
    settings.putAll(Spark.EXTENSION);
    spark = servers.startSpark(metastore, settings);

    analyzeWithTheLastRelease();
    killTheMigrationHalfWay();
    assertThat(spark.analyzeAll("*"))
        .hasSize(3)
        .allMatch(result -> result.scanned() == 0 && result.message().isEmpty());
    assertThat(number("select count(*) from freshstats_columns")).isZero();
    TrueStatistics.assertPublished(spark, metastore.client(), "default", "plain");
    assertThat(metastore.client().parameters("wide"))
        .containsEntry(Figures.SPARK + "colStats.c99.max", "99");

    damagedSketchesAreMadeAgain();
    aStoreThatCannotBeUsedCostsOneLine();
  }

  private void analyzeWithTheLastRelease() throws Exception {
    Path data = servers.newDirectory("wide");
    String line =
        IntStream.range(0, COLUMNS).mapToObj(i -> "" + i).collect(joining("\1", "", "\n"));
    IntStream.range(0, PARTITIONS)
        .forEach(p -> Directories.write(data.resolve("p=" + p + "/a"), line));
    String columns =
        IntStream.range(0, COLUMNS).mapToObj("c%d INT"::formatted).collect(joining(", "));
    spark.sql(
        "CREATE TABLE wide (%s) STORED AS TEXTFILE PARTITIONED BY (p INT) LOCATION '%s'"
            .formatted(columns, data));
    spark.sql("MSCK REPAIR TABLE wide");
    spark.sql(
        "CREATE TABLE plain USING parquet PARTITIONED BY (p) AS SELECT id, id % 3 AS p FROM"
            + " range(30)");
    spark.sql(
        "CREATE TABLE timed USING csv AS SELECT timestamp_seconds(id) AS moment FROM range(9)");

    Map<String, String> old = new HashMap<>(settings);
    old.put(
        "spark.driver.extraClassPath",
        Runtimes.releasedJar(Runtimes.LAST_RELEASE) + ":" + Runtimes.classpath("jdbc-drivers"));
    // As Delta's extension leaves a session.
    old.put("spark.sql.parquet.fieldId.read.enabled", "true");
    try (Child job = Spark.startJob(servers.newDirectory("old"), old, "*")) {
      assertThat(job.awaitExit()).as(job.logTail()).isZero();
    }
    assertThat(spark.analyzeAll("*", "--dry-run")).allMatch(result -> result.scanned() == 0);
    assertThat(number("select max(version) from freshstats_format")).isOne();
  }

  private void killTheMigrationHalfWay() throws Exception {
    assertThat(spark.analyze("timed").scanned()).isZero();
    execute(
        """
        create function hold() returns trigger language plpgsql as $$ begin
          if (select count(*) from freshstats_headers) > 15 then perform pg_sleep(600); end if;
          return new;
        end $$;
        create trigger hold before insert on freshstats_headers for each row execute function hold()
        """);
    String held = " from pg_stat_activity where wait_event = 'PgSleep'";
    try (Child job = Spark.startJob(servers.newDirectory("killed"), settings, "wide")) {
      eventually().until(() -> number("select count(*)" + held) == 1);
      job.process().destroyForcibly().waitFor();
    }
    execute("select pg_terminate_backend(pid)" + held);
    execute("drop trigger hold on freshstats_headers");
    assertThat(number("select count(*) from freshstats_sketches")).isBetween(1000L, 2000L);
  }

  private void damagedSketchesAreMadeAgain() throws Exception {
    // One bit of one partition's sketch. The sum of the partitions is still intact.
    execute(
        """
        update freshstats_sketches set distinct_values = set_bit(distinct_values, 70, 1 - get_bit(distinct_values, 70))
        where entry_id = (select min(entry_id) from freshstats_headers join freshstats_names using (table_id)
          where location_id <> 0 and table_name like '%%.%s')
        """
            .formatted(Base64.getUrlEncoder().encodeToString("plain".getBytes(UTF_8))));
    assertThat(spark.analyze("plain").text()).contains("scanned 1 of 3", "was damaged");

    execute(
        "update freshstats_sketches set counts = '\\x00'; update freshstats_manifests set chunk ="
            + " '\\x1f'");
    spark.set("spark.sql.cbo.enabled", true);
    assertThat(spark.number("SELECT count(*) FROM plain a JOIN plain b USING (id) WHERE a.p = 1"))
        .isEqualTo(10);
    spark.set("spark.freshstats.analyze.on.write", true);
    spark.sql("INSERT INTO plain VALUES (77, 7)");
    TrueStatistics.assertPublished(spark, metastore.client(), "default", "plain");
  }

  private void aStoreThatCannotBeUsedCostsOneLine() throws Exception {
    String url = settings.get("spark.freshstats.store.url");
    execute("create role reader login; grant select on all tables in schema public to reader");
    spark.set(
        "spark.freshstats.store.url",
        url + (url.contains("?") ? "&" : "?") + "ApplicationName=reader");
    spark.set("spark.freshstats.store.user", "reader");
    assertWriteWarnsOnce("permission denied");
    assertThat(spark.scan("SELECT id FROM plain WHERE p = 2").columns().get("id"))
        .as("queries need only SELECT")
        .containsEntry("max", "29");

    execute("insert into freshstats_format values (3)");
    assertWriteWarnsOnce("it has format 3");
    database.stop();
    assertWriteWarnsOnce("refused");
    assertThat(spark.number("SELECT count(*) FROM plain a JOIN plain b USING (id) WHERE a.p = 7"))
        .isEqualTo(16);
  }

  private void assertWriteWarnsOnce(String cause) {
    int earlier = spark.warnings().size();
    spark.takeInput();
    spark.sql("INSERT INTO plain VALUES (77, 7)");
    assertThat(spark.takeInput().rows()).as("nothing is scanned in vain").isZero();
    assertThat(spark.warnings().stream().skip(earlier))
        .singleElement()
        .asString()
        .contains("default.plain", "spark.freshstats.store.url", cause);
  }

  private void execute(String sql) throws SQLException {
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private long number(String query) throws SQLException {
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(query)) {
      row.next();
      return row.getLong(1);
    }
  }
}
