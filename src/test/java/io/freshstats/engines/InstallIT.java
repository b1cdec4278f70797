package io.freshstats.engines;

import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Hive;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Trino;
import io.freshstats.testing.guests.UnknownSerDe;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.thrift.TException;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Installing FreshStats on a warehouse that Trino and Hive have filled and analyzed. */
@Tag("slow")
class InstallIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final List<String> TRINO_WAYS = List.of("ctas", "insert", "analyze");
  private static final List<String> HIVE_WAYS = List.of("insert", "analyze", "columns");
  private static final Map<String, Map<String, String>> onStock = new LinkedHashMap<>();

  private static Metastore metastore;
  private static Trino trino;
  private static Hive hive;
  private static Path stockDatabase;

  @BeforeAll
  static void fillAStockMetastore() throws Exception {
    Trino.installation();
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withoutListener()
                .set("hive.freshstats.count.budget", Layout.COUNT_BUDGET));
    trino = servers.startTrino(metastore);
    hive = servers.startHive(metastore);
    int turn = 0;
    for (Layout layout : Layout.values()) {
      for (boolean partitioned : List.of(false, true)) {
        // The ways of gathering statistics take turns, since every table costs seconds.
        int way = turn++ % 3;
        keepView(writeWithHive(HIVE_WAYS.get(way), layout, partitioned), layout);
        keepView(writeWithTrino(TRINO_WAYS.get(way), layout, partitioned), layout);
      }
    }
    metastore.kill();
    stockDatabase = servers.newDirectory("stock-database");
    FileUtils.copyDirectory(database().toFile(), stockDatabase.toFile());
  }

  @Test
  void nothingIsLostWithRowsOff() throws Exception {
    restoreTheStockDatabase();
    SoftAssertions softly = new SoftAssertions();
    sweepAndCompare(softly, "false");
    softly.assertAll();
  }

  @Test
  void nothingIsLostWithRowsOnOrWhenTheyAreSwitchedOffLater() throws Exception {
    restoreTheStockDatabase();
    SoftAssertions softly = new SoftAssertions();
    sweepAndCompare(softly, "true");
    sweepAndCompare(softly, "false");
    softly.assertAll();
  }

  private static void sweepAndCompare(SoftAssertions softly, String rows) throws IOException {
    metastore.config().withListener().set("hive.freshstats.rows", rows);
    metastore.restart();
    eventually().until(() -> metastore.jmx().freshStats().getSweepsCompleted() > 0);
    assertThat(metastore.jmx().freshStats().getSweepTablesDone()).isEqualTo(onStock.size());
    onStock.forEach(
        (table, before) ->
            softly
                .assertThat(View.of(table, trino, hive))
                .as("%s with rows=%s", table, rows)
                .containsAllEntriesOf(before));
  }

  private static void restoreTheStockDatabase() throws IOException {
    metastore.kill();
    Directories.delete(database());
    FileUtils.copyDirectory(stockDatabase.toFile(), database().toFile());
  }

  private static Path database() {
    return metastore.directory().resolve("derby");
  }

  private static void keepView(String table, Layout layout) {
    Map<String, String> view = View.of(table, trino, hive);
    assertThat(view)
        .as("%s on stock", table)
        .containsEntry(View.TRINO_ROWS, layout.rows() + ".0")
        .containsEntry(View.HIVE_ROWS, "" + layout.rows());
    onStock.put(table, view);
  }

  private static String writeWithTrino(String way, Layout layout, boolean partitioned)
      throws TException {
    String table = layout.tableName("trino_" + way, partitioned);
    String create =
        "CREATE TABLE %s %s AS %s"
            .formatted(table, layout.trinoProperties(partitioned), layout.trinoRows());
    if (way.equals("insert")) {
      trino.sql(create + " WITH NO DATA");
      trino.sql("INSERT INTO " + table + " " + layout.trinoRows());
    } else {
      trino.sql(create);
    }
    if (way.equals("analyze")) {
      trino.sql("CALL system.drop_stats('default', '" + table + "')");
      trino.sql("ANALYZE " + table);
    }
    if (layout == Layout.UNKNOWN_SERDE) {
      useUnknownSerDe(table, partitioned);
    }
    return table;
  }

  private static void useUnknownSerDe(String table, boolean partitioned) throws TException {
    Client client = metastore.client();
    String serde = UnknownSerDe.class.getName();
    client.alter(table, it -> it.getSd().getSerdeInfo().setSerializationLib(serde));
    for (int p = 0; partitioned && p < 2; p++) {
      client.alter(table, p, it -> it.getSd().getSerdeInfo().setSerializationLib(serde));
    }
  }

  private static String writeWithHive(String way, Layout layout, boolean partitioned) {
    String table = layout.tableName("hive_" + way, partitioned);
    String target = table + (partitioned ? " PARTITION (p)" : "");
    String gather = "" + way.equals("insert");
    hive.sql("CREATE TABLE " + table + " " + layout.hiveDefinition(partitioned));
    hive.sql(
        "INSERT OVERWRITE TABLE " + target + " " + layout.hiveRows(),
        "hive.stats.autogather",
        gather,
        "hive.stats.column.autogather",
        gather);
    if (!way.equals("insert")) {
      hive.sql(
          "ANALYZE TABLE %s COMPUTE STATISTICS%s"
              .formatted(target, way.equals("columns") ? " FOR COLUMNS" : ""));
    }
    return table;
  }
}
