package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.testing.Tables.stored;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.Tables;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Test;

class BroadcastGuardTest {
  private static final long MB = 1 << 20;

  private final BroadcastGuard guard = new BroadcastGuard(1024 * MB, 20);

  /** Partitioned by one more column, a string. */
  private static Table table(List<String> types) {
    Table table = Client.partitionedTable("t", "/t");
    table
        .getSd()
        .setCols(
            IntStream.range(0, types.size())
                .mapToObj(i -> new FieldSchema("c" + i, types.get(i), null))
                .toList());
    return table;
  }

  private static Measurement files(long size, long rows, Optional<DecodedSize> decoded) {
    return new Measurement(1, 1, size, 1, RowCount.exact(rows)).withDecodedSize(decoded);
  }

  private long planned(Table table, long size, long rows, Optional<DecodedSize> decoded) {
    TableTotals sum = new TableTotals();
    sum.add(TableTotals.Part.of("p=1", files(size, rows, decoded)));
    return guard.total(stored(table), sum).orElseThrow().plannedSize();
  }

  private static Optional<DecodedSize> decoded(long total, long largestColumn) {
    return Optional.of(DecodedSize.of(total, largestColumn));
  }

  @Test
  void anOrdinaryTableKeepsItsExactSize() {
    Table table = table(List.of("bigint", "string", "decimal(12,2)", "date", "varchar(80)"));

    assertThat(planned(table, 30 * MB, 1_000_000, decoded(60 * MB, 45 * MB))).isEqualTo(30 * MB);
    assertThat(planned(table, 3000 * MB, 100_000_000, Optional.empty())).isEqualTo(3000 * MB);
  }

  @Test
  void aTableThatAnyDriverHoldsKeepsItsExactSize() {
    assertThat(planned(table(List.of("int")), 500, 100_000, decoded(0, 0))).isEqualTo(500);
  }

  @Test
  void repeatedStringsAndConstantRowsArePlannedOnTheirSizeInMemory() {
    assertThat(
            planned(
                table(List.of("bigint", "string")),
                5 * MB,
                1_000_000,
                decoded(1000 * MB, 1000 * MB)))
        .isBetween(50 * MB, 150 * MB);
    assertThat(planned(table(List.of("int")), MB, 50_000_000, decoded(0, 0)))
        .isGreaterThan(50 * MB);
  }

  @Test
  void noProjectionOfAWideTableIsPlannedBelowItsShareOfMemory() {
    List<String> types = new ArrayList<>(Collections.nCopies(200, "int"));
    types.add("string");
    double wholeWidth = 8 + 200 * 4 + 20 + 20;

    long heavy = planned(table(types), 40 * MB, 100_000, decoded(500 * MB, 500 * MB));
    assertThat(heavy * (8 + 20) / wholeWidth).isGreaterThan(500.0 * MB / 20);

    long largeOnDisk = planned(table(types), 2048 * MB, 200_000_000, Optional.empty());
    assertThat(largeOnDisk * (8 + 4) / wholeWidth).isGreaterThan(200_000_000 * 16.0 / 20);
  }

  @Test
  void aSmallTableHasNoSizeUntilItsFilesHaveBeenAsked() {
    assertThat(planned(table(List.of("string")), MB, 10, Optional.empty()))
        .isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void filesThatCannotBeAskedAreAssumedToExpand() {
    TableTotals sum = new TableTotals();
    sum.add(
        TableTotals.Part.of(
            "p=1",
            files(5 * MB, 0, Optional.of(DecodedSize.assumedFor(5 * MB)))
                .withRows(RowCount.DISABLED)));

    assertThat(guard.total(stored(table(List.of("int"))), sum).orElseThrow().plannedSize())
        .isGreaterThanOrEqualTo(50 * MB);
  }

  @Test
  void hivesAndSparksSpellingsOfASchemaHaveTheWidthsThatSparkAssumes() {
    RowLayout hives =
        new RowLayout(
            List.of(
                "BOOLEAN",
                "decimal(38,2)",
                "map<string,array<bigint>>",
                "struct<int:binary,b:smallint>"));
    Table table = table(List.of("array<string>"));
    table.putToParameters("spark.sql.sources.provider", "csv");
    table.putToParameters(
        "spark.sql.sources.schema.part.0",
        """
        {"type":"struct","fields":[{"name":"a","type":"boolean","metadata":{"type":"binary"}},
          {"name":"b","type":"decimal(38,2)"},
          {"name":"c","type":{"type":"map","keyType":"string",
        """);
    table.putToParameters(
        "spark.sql.sources.schema.part.1",
        """
            "valueType":{"type":"array","elementType":"long"}}},
          {"name":"d","type":{"type":"struct","fields":[
            {"name":"int","type":"binary"},{"name":"b","type":"short"}]}}]}
        """);

    for (RowLayout layout : List.of(hives, stored(table).layout())) {
      assertThat(layout.widths).containsExactly(1, 16, 28, 102);
      assertThat(layout.variableWidths).containsExactly(28, 102);
    }
  }

  @Test
  void aTextPartitionThatInflatesUnusuallyHasARawDataSizeOnlyWhileItDoes() {
    StatsTarget partition = Tables.partition(Map.of(), 0);
    Measurement inflating = guard.guardPartition(partition, files(MB, 10, decoded(300 * MB, 0)));
    StatsTarget guarded =
        partition.withStatistics(StatsPolicy.decide(partition, inflating).apply(0));
    assertThat(guarded.statistics().number(RAW_DATA_SIZE)).hasValue(300 * MB);
    assertThat(StatsPolicy.remove(guarded).asMap()).isEmpty();

    Measurement ordinary = guard.guardPartition(guarded, files(2 * MB, 10, decoded(8 * MB, 0)));
    assertThat(StatsPolicy.decide(guarded, ordinary).apply(0).number(RAW_DATA_SIZE)).isEmpty();
  }
}
