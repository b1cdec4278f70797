package io.freshstats.columns.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import io.freshstats.columns.Collector;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.SketchUnion;
import io.freshstats.stats.TableName;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.MetastoreExtension;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The store on each of its databases. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"DERBY", "POSTGRESQL", "MARIADB"})
class StoreTest {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final Set<Long> COLUMNS = Set.of(-7L, 3L);
  private static StoreAddress address;

  StoreTest(String unused) {}

  @BeforeParameterizedClassInvocation
  static void start(String database) throws Exception {
    if (database.equals("DERBY")) {
      address =
          StoreAddress.of("jdbc:derby:" + servers.newDirectory("derby").resolve("store"), "", "");
    } else {
      Map<String, String> settings =
          servers.start(DatabaseServer.Product.valueOf(database)).storeSettings();
      address =
          StoreAddress.of(
              settings.get("spark.freshstats.store.url"),
              settings.get("spark.freshstats.store.user"),
              "");
    }
    assertThat(Store.openIfExists(address)).isEmpty();
    atOnce(() -> Store.openOrCreate(address).close());
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  private static void atOnce(Runnable work) {
    Stream.generate(() -> CompletableFuture.runAsync(work, task -> new Thread(task).start()))
        .limit(3)
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Entry n has n rows, which hold the number n. */
  private static List<NewSketches> entries(long first, long last, Set<Long> columns) {
    List<NewSketches> entries = new ArrayList<>();
    for (long id = first; id <= last; id++) {
      Collector collector = new Collector(0);
      collector.addLong(id, id);
      Entry entry = Entry.of(id, Maps.toMap(columns, column -> collector.pack()));
      entries.add(NewSketches.of(id, -id, entry));
    }
    return entries;
  }

  private static List<Long> ids(long first, long last) {
    return LongStream.rangeClosed(first, last).boxed().toList();
  }

  private static Rollup tree(List<Long> ids) {
    return Rollup.over(ids.stream().map(id -> Rollup.leaf(id, id, "./p=" + id)).toList());
  }

  /** Returns the entries among these that the store has with all of {@link #COLUMNS}. */
  private static List<Long> stored(Store store, List<Long> ids) {
    TableSketches fresh = store.sketchesOf(0);
    fresh.loadHeaders(ids);
    return ids.stream().filter(id -> fresh.covers(id, COLUMNS)).toList();
  }

  private static void execute(String sql) throws SQLException {
    try (Connection connection = address.connect();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  @Test
  void runsAtOnceLeaveWholeEntriesAndOneMorePartitionNeedsFewNewNodes() {
    atOnce(
        () -> {
          try (Store store = Store.openOrCreate(address)) {
            store.sketchesOf(1).add(entries(1, 400, COLUMNS));
          }
        });
    try (Store store = Store.openOrCreate(address)) {
      TableSketches sketches = store.sketchesOf(1);
      sketches.loadHeaders(ids(1, 400));
      Entry total = tree(ids(1, 400)).merge(sketches, COLUMNS, Detail.QUANTILES).orElseThrow();
      assertThat(total.rows()).isEqualTo(80_200);
      assertThat(new SketchUnion().add(total).column(3).distinctValues()).isEqualTo(400);
      assertThat(tree(ids(1, 400)).merge(sketches, Set.of(1L), Detail.COUNTS)).isEmpty();

      List<Long> nodes = new ArrayList<>(tree(ids(1, 401)).ids().toList());
      nodes.removeAll(stored(store, nodes));
      assertThat(nodes).contains(401L).hasSizeLessThan(8);

      sketches.add(entries(1, 400, Set.of(1L)));
      assertThat(tree(ids(1, 400)).merge(sketches, Set.of(1L, 3L), Detail.QUANTILES))
          .hasValueSatisfying(both -> assertThat(both.columns()).containsOnlyKeys(1L, 3L));
      assertThat(stored(store, ids(1, 400))).as("a new column leaves the others").hasSize(400);
    }
  }

  @Test
  void oneMergeFindsAllDamagedEntriesAndRemovesThem() throws Exception {
    try (Store store = Store.openOrCreate(address)) {
      store.sketchesOf(2).add(entries(501, 540, COLUMNS));
      execute("update freshstats_sketches set counts = quantiles where entry_id = 502");
      execute("delete from freshstats_sketches where entry_id = 520 and column_id = 3");
      // These rows are intact, but they belong to another entry.
      execute("delete from freshstats_sketches where entry_id = 530");
      execute("update freshstats_sketches set entry_id = 530 where entry_id = 539");
      execute("delete from freshstats_headers where entry_id = 539");
      execute("update freshstats_headers set entry_id = 539 where entry_id = 540");

      TableSketches sketches = store.sketchesOf(2);
      sketches.loadHeaders(ids(501, 539));
      assertThat(tree(ids(501, 539)).merge(sketches, COLUMNS, Detail.QUANTILES)).isEmpty();
      assertThat(sketches.damagedEntries()).containsOnly(502L, 520L, 530L, 539L);
      assertThat(stored(store, ids(501, 539))).hasSize(35);
    }
  }

  @Test
  void clearingOneTableLeavesTheOthers() {
    try (Store store = Store.openOrCreate(address)) {
      store.sketchesOf(3).add(entries(1001, 1001, COLUMNS));
      store.sketchesOf(4).add(entries(1002, 1004, COLUMNS));
      assertThat(store.sketchesOf(3).entryLocations()).isEqualTo(Map.of(1001L, -1001L));
      store.sketchesOf(4).clear();
      assertThat(stored(store, ids(1001, 1004))).containsExactly(1001L);
    }
  }

  @Test
  void aTableThatLeavesItsNameIsKeptForAWeekOrUntilTwoOthersHaveHadTheName() {
    TableName odd = TableName.of(null, "größe", "t'; drop table freshstats_names; --");
    TableName rebuilt = TableName.of(null, "d", "rebuilt");
    Instant start = Instant.parse("2025-01-01T00:00:00Z");
    try (Store store = Store.openOrCreate(address)) {
      ids(2001, 2005).forEach(id -> store.sketchesOf(id).add(entries(id, id, COLUMNS)));
      TableNames names = store.names();
      names.record(2001, odd, start);
      names.record(2002, TableName.of(null, "d", "old_name"), start);
      names.record(2003, rebuilt, start);
      names.record(2004, rebuilt, start);
      names.record(2004, rebuilt, start);
      names.forgetDropped(name -> name.equals(odd) || name.table().equals("old_name"), start);
      assertThat(stored(store, ids(2001, 2005))).hasSize(5);

      names.record(2005, rebuilt, start.plus(Duration.ofDays(6)));
      names.record(2002, TableName.of(null, "d", "new_name"), start.plus(Duration.ofDays(6)));
      assertThat(stored(store, ids(2001, 2005))).containsExactly(2001L, 2002L, 2004L, 2005L);

      names.forgetDropped(name -> false, start.plus(Duration.ofDays(8)));
      assertThat(stored(store, ids(2001, 2005))).containsExactly(2002L, 2004L, 2005L);
    }
  }

  @Test
  void aStoreThatIsOpenForReadingIsNotChanged() throws Exception {
    try (Store writable = Store.openOrCreate(address);
        Store readOnly = Store.openReadOnly(address)) {
      writable.sketchesOf(5).add(entries(3001, 3001, COLUMNS));
      TableSketches sketches = readOnly.sketchesOf(5);
      sketches.clear();
      sketches.add(entries(3002, 3002, COLUMNS));
      assertThat(sketches.covers(3002, COLUMNS)).isTrue();
      assertThat(stored(writable, ids(3001, 3002))).containsExactly(3001L);
    }
  }

  @Test
  void aLaterFormatIsRefused() throws Exception {
    try (Store held = Store.openOrCreate(address)) {
      execute("insert into freshstats_format values (3)");
      assertThatThrownBy(() -> Store.openOrCreate(address))
          .isInstanceOf(StoreException.class)
          .hasMessageContaining("format 3");
      assertThat(StoreHealth.of(address).format()).isEqualTo(3);
      execute("delete from freshstats_format where version = 3");
    }
  }
}
