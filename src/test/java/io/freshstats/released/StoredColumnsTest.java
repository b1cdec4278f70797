package io.freshstats.released;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.columns.ColumnSketch;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.Format1;
import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.columns.store.StoreHealth;
import io.freshstats.stats.TableName;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A store of format 1, with the tables and bytes that release 0.1.0 wrote. */
class StoredColumnsTest {
  private static final TableName TABLE = TableName.of(null, "sales", "größe");
  private static final Map<Integer, Long> COLUMN_IDS = Map.of(0, 0L, 1, 1L, 9, 9L);

  @TempDir Path directory;

  @Test
  void opensWholeAndGivesTheSameStatistics() throws Exception {
    StoreAddress address = restore("store-format-1.sql");
    assertThat(StoreHealth.of(address).format()).isEqualTo(1);
    try (Store store = Store.openOrCreate(address)) {
      Format1 old = store.format1().orElseThrow();
      assertThat(old.tables()).containsExactly(TABLE);
      assertThat(old.entryIds(TABLE)).contains(1L, 2L);
      assertStatistics(
          new SketchUnion()
              .add(old.read(1, COLUMN_IDS).orElseThrow())
              .add(old.read(2, COLUMN_IDS).orElseThrow()));
      old.forget(TABLE);
      assertThat(old.has(TABLE)).isFalse();
      assertThat(old.read(1, COLUMN_IDS)).isEmpty();
    }
  }

  @Test
  void anUpgradeThatWasKilledAfterOneTableIsFinishedAndLeavesOutDamagedSketches() throws Exception {
    StoreAddress address =
        restore(
            "store-format-1.sql",
            "create table freshstats_manifests (table_id bigint not null, chunk_no integer not"
                + " null, chunk varchar(32000) for bit data not null, primary key (table_id,"
                + " chunk_no))",
            "update freshstats_columns set summary = X'00' where entry_id = 1 and column_no = 9");
    assertThat(Store.openIfExists(address)).isEmpty();
    try (Store store = Store.openOrCreate(address)) {
      assertThat(store.format1().orElseThrow().read(1, COLUMN_IDS).orElseThrow().columns())
          .containsOnlyKeys(0L, 1L);
    }
    assertThat(StoreHealth.of(address))
        .extracting(StoreHealth::format, StoreHealth::writeProblem)
        .containsExactly(2, Optional.empty());
  }

  private static void assertStatistics(SketchUnion sum) {
    assertThat(sum.pack().rows()).isEqualTo(34);

    ColumnSketch decimals = sum.column(0);
    assertThat(List.of(decimals.nulls(), decimals.values(), decimals.distinctValues()))
        .containsExactly(4L, 30L, 20L);
    assertThat(decimals.min()).contains(new BigDecimal("0.25"));
    assertThat(decimals.max()).contains(new BigDecimal("5.00"));
    assertThat(decimals.binEnds(2)).containsExactly(0.25, 2.0, 5.0);

    ColumnSketch strings = sum.column(1);
    assertThat(List.of(strings.distinctValues(), strings.averageLength(), strings.greatestLength()))
        .containsExactly(3L, 6L, 7L);

    ColumnSketch doubles = sum.column(9);
    assertThat(doubles.isUnbounded()).isTrue();
    assertThat(doubles.min()).contains(new BigDecimal("-1.5"));
  }

  private StoreAddress restore(String resource, String... changes) throws Exception {
    String url = "jdbc:derby:" + directory.resolve("store");
    try (InputStream script = getClass().getResourceAsStream(resource);
        Connection connection = DriverManager.getConnection(url + ";create=true");
        Statement statement = connection.createStatement()) {
      for (String sql : new String(script.readAllBytes(), UTF_8).lines().toList()) {
        if (!sql.startsWith("--")) {
          statement.execute(sql.replaceFirst(";$", ""));
        }
      }
      for (String change : changes) {
        statement.execute(change);
      }
    }
    return StoreAddress.of(url, "", "");
  }
}
