package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.stats.Analysis;
import io.freshstats.stats.ColumnSummary;
import io.freshstats.stats.Delivery;
import io.freshstats.stats.StatsParameters;
import io.freshstats.testing.Client;
import io.freshstats.testing.Figures;
import io.freshstats.testing.Metastore;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.hadoop.hive.metastore.api.ColumnStatistics;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsData;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsDesc;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsObj;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.LongColumnStatsData;
import org.apache.hadoop.hive.metastore.api.Table;

/** The life of our rows in the metastore's own column statistics, on any version and database. */
public final class ColumnScenario {
  /** Each column's type, and its bounds as Spark writes them. */
  private static final List<List<String>> COLUMNS =
      List.of(
          List.of("n", "int", "-3", "7"),
          List.of("day", "date", "1970-01-02", "1970-01-11"),
          List.of("price", "decimal(9,2)", "0.50", "9.25"),
          List.of("score", "double", "0.5", "1.0E10"),
          List.of("flag", "boolean", "true", "true"),
          List.of("name", "varchar(9)", "", ""),
          List.of("bytes", "binary", "", ""),
          List.of(
              "moment", "timestamp", "1970-01-01 00:00:01.500000", "1970-01-01 00:01:00.000000"));

  private static final List<String> NAMES = COLUMNS.stream().map(column -> column.get(0)).toList();
  private static final String FLAG = "COLUMN_STATS_ACCURATE";

  private final Metastore metastore;
  private final Client client;
  private final Path data;

  public ColumnScenario(Metastore metastore, Path data) {
    this.metastore = metastore;
    this.client = metastore.client();
    this.data = data;
  }

  public void run() throws Exception {
    anAnalyzedTableKeepsItsRowsUntilAnotherEngineWritesItsOwn();
    deliveredPartitionsKeepTheirsUntilTheirFilesChange();
    assertThat(metastore.log()).doesNotContain("Retrying HMSHandler");
  }

  private static Table withColumns(Table table) {
    table
        .getSd()
        .setCols(COLUMNS.stream().map(it -> new FieldSchema(it.get(0), it.get(1), null)).toList());
    return table;
  }

  private static Map<String, String> fields() {
    Map<String, String> fields = new HashMap<>();
    for (List<String> column : COLUMNS) {
      Map.of(
              "distinctCount",
              "3",
              "nullCount",
              "1",
              "avgLen",
              "4",
              "maxLen",
              "8",
              "version",
              "2",
              "min",
              column.get(2),
              "max",
              column.get(3))
          .forEach((field, value) -> fields.put(column.get(0) + "." + field, value));
    }
    fields.values().removeIf(String::isEmpty);
    return fields;
  }

  private void assertStored(Callable<Map<String, ColumnStatisticsData>> read) throws Exception {
    eventually().until(() -> !read.call().isEmpty());
    Map<String, ColumnStatisticsData> rows = read.call();
    assertThat(rows.get("n").getLongStats())
        .extracting("lowValue", "highValue", "numNulls", "numDVs")
        .containsExactly(-3L, 7L, 1L, 4L);
    assertThat(rows.get("day").getDateStats().getHighValue().getDaysSinceEpoch()).isEqualTo(10);
    assertThat(new BigInteger(rows.get("price").getDecimalStats().getHighValue().getUnscaled()))
        .isEqualTo(925);
    assertThat(rows.get("score").getDoubleStats().getHighValue()).isEqualTo(1e10);
    assertThat(rows.get("flag").getBooleanStats())
        .extracting("numTrues", "numFalses")
        .containsExactly(4L, 0L);
    assertThat(rows.get("name").getStringStats())
        .extracting("avgColLen", "maxColLen")
        .containsExactly(4.0, 8L);
    assertThat(rows.get("bytes").getBinaryStats().getMaxColLen()).isEqualTo(8);
    assertThat(rows).as("Trino would fail on it under Hive 4").doesNotContainKey("moment");
  }

  private void anAnalyzedTableKeepsItsRowsUntilAnotherEngineWritesItsOwn() throws Exception {
    client.create(
        withColumns(textTable("analyzed", writeRows(data.resolve("analyzed/a"), 5).getParent())));
    client.alter(
        "analyzed",
        table -> {
          fields()
              .forEach(
                  (field, value) ->
                      table.putToParameters(Figures.SPARK + "colStats." + field, value));
          table.putToParameters(Figures.SPARK + "numRows", "5");
          table.putToParameters(Figures.SPARK_SIZE, "50");
        });
    assertStored(() -> client.columns("analyzed", NAMES));
    assertThat(client.parameters("analyzed")).containsEntry("numRows", "5").doesNotContainKey(FLAG);

    // The metastore moves the rows itself, and flags them.
    client.alter("analyzed", table -> table.setTableName("reanalyzed"));
    eventually().until(() -> !client.parameters("reanalyzed").containsKey(FLAG));
    assertStored(() -> client.columns("reanalyzed", NAMES));

    ColumnStatisticsObj theirs =
        new ColumnStatisticsObj(
            "n", "int", ColumnStatisticsData.longStats(new LongColumnStatsData(0, 2)));
    client.thrift.update_table_column_statistics(
        new ColumnStatistics(
            new ColumnStatisticsDesc(true, "default", "reanalyzed"), List.of(theirs)));
    client.alter("reanalyzed", table -> table.putToParameters("freshstats.enabled", "false"));
    eventually().until(() -> client.columns("reanalyzed", NAMES).keySet().equals(Set.of("n")));
    assertThat(client.columns("reanalyzed", NAMES).get("n").getLongStats().getNumDVs())
        .isEqualTo(2);
    assertThat(client.parameters("reanalyzed")).containsKey(Figures.SPARK + "colStats.n.max");
    client.thrift.drop_table("default", "reanalyzed", false);
  }

  private void deliveredPartitionsKeepTheirsUntilTheirFilesChange() throws Exception {
    List<Integer> values = List.of(1, 2, 3, 4);
    values.forEach(p -> writeRows(data.resolve("delivered/p=" + p + "/a"), 5));
    client.addPartitions(
        client.create(withColumns(partitionedTable("delivered", data.resolve("delivered")))),
        values);
    await(() -> client.parameters("delivered"), ofTable(4, 20));
    Map<String, Analysis> analyses = new HashMap<>();
    for (int p : values) {
      long files =
          StatsParameters.of(client.parameters("delivered", p))
              .recorded()
              .orElseThrow()
              .filesDigest();
      analyses.put(
          "p=" + p,
          Analysis.of(p, p == 4 ? files + 1 : files, 0, 5, ColumnSummary.parse(fields())));
    }
    client.alter(
        "delivered",
        table -> table.getParameters().putAll(Delivery.add(StatsParameters.NONE, analyses)));

    eventually().until(() -> !StatsParameters.of(client.parameters("delivered")).hasDelivery());
    assertStored(() -> client.columns("delivered", 1, NAMES));
    assertThat(client.parameters("delivered", 1)).doesNotContainKey(FLAG);
    eventually()
        .alias("the analysis of other files goes")
        .until(() -> client.columns("delivered", 4, NAMES).isEmpty());

    writeRows(data.resolve("delivered/p=1/b"), 1);
    client.fire("delivered", List.of("1"), Client.insertEvent(metastore.version()));
    eventually().until(() -> client.columns("delivered", 1, NAMES).isEmpty());
    // A client that has read our rows before they went can still delete them.
    client.deleteColumnStatistics("delivered", "p=1", "n", metastore.version());
    client.dropPartition("delivered", 2);

    // Hive 3 leaves the old name in the rows of an external table, and then cannot drop it.
    client.alter("delivered", table -> table.setTableName("redelivered"));
    assertStored(() -> client.columns("redelivered", 3, NAMES));
    eventually()
        .untilAsserted(
            () -> assertThat(client.parameters("redelivered", 3)).doesNotContainKey(FLAG));
    client.alter("redelivered", table -> table.getSd().getCols().get(0).setType("bigint"));
    eventually().until(() -> client.columns("redelivered", 3, NAMES).isEmpty());
    client.thrift.drop_table("default", "redelivered", false);
  }
}
