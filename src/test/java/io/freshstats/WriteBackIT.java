package io.freshstats;

import static io.freshstats.testing.Background.inBackground;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Spark writes a table back through one metastore while a client alters it through another.
 *
 * <p>{@code -Dfreshstats.test.alters=1000} makes it the full run.
 */
@Tag("slow")
class WriteBackIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final int ALTERS = Integer.getInteger("freshstats.test.alters", 40);

  /** A table gets slow with hundreds of columns and partitions, so a long run uses several. */
  private static final int ALTERS_PER_TABLE = 100;

  private static final List<String> LAYOUTS =
      List.of(
          "USING parquet PARTITIONED BY (p)",
          "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' STORED AS TEXTFILE",
          "STORED AS PARQUET PARTITIONED BY (p)");

  static Stream<Arguments> products() {
    return Matrix.of(
        List.of(Arguments.of("POSTGRESQL", "V3_1", "V4_1"), Arguments.of("MYSQL", "V4_0", "V3_5")),
        List.of(Arguments.of("MARIADB", "V3_1", "V3_5")));
  }

  @ParameterizedTest
  @MethodSource("products")
  void sparkUndoesNoAlter(DatabaseServer.Product product, HiveVersion hive, Spark.Version spark)
      throws Exception {
    DatabaseServer database = servers.start(product).withOfficialSchema(hive);
    Metastore ofSpark = servers.start(new MetastoreConfig(hive).on(database).withBothListeners());
    Metastore ofAlters = servers.start(new MetastoreConfig(hive).on(database).withBothListeners());

    assertThat(race(spark, ofSpark, ofAlters)).isEmpty();

    assertNoTrouble(database, ofSpark, ofAlters);
  }

  /**
   * The Hive client in Spark cannot speak HTTP, so the test's own client writes back as Spark
   * would.
   */
  @Test
  void noAlterIsLostOverHttp() throws Exception {
    HiveVersion hive = HiveVersion.V4_0;
    DatabaseServer database =
        servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(hive);
    Metastore ofWriter =
        servers.start(new MetastoreConfig(hive).on(database).withBothListeners().overHttp());
    Metastore ofAlters =
        servers.start(new MetastoreConfig(hive).on(database).withBothListeners().overHttp());
    Client writer = ofWriter.client();
    for (int number = 0; number <= (ALTERS - 1) / ALTERS_PER_TABLE; number++) {
      String name = "t" + number;
      writer.create(
          textTable(name, writeRows(servers.newDirectory("data").resolve("a"), 1).getParent()));
      AtomicBoolean done = new AtomicBoolean();
      Future<?> writes =
          inBackground(
              () -> {
                while (!done.get()) {
                  writer.writeBack(writer.get(name));
                }
              });

      List<String> lost =
          lostOf(ofAlters.client(), name, Math.min(ALTERS, ALTERS_PER_TABLE), done, writes);

      assertThat(lost).isEmpty();
    }
    assertThat(ofWriter.jmx().outcome("alter_saved"))
        .as("write-backs that met an alter")
        .isPositive();
    assertNoTrouble(database, ofWriter, ofAlters);
  }

  private static void assertNoTrouble(DatabaseServer database, Metastore... metastores)
      throws Exception {
    assertThat(database.deadlocks()).as(database::log).isZero();
    for (Metastore metastore : metastores) {
      assertThat(metastore.problems()).isEmpty();
      assertThat(metastore.log()).doesNotContain("Retrying HMSHandler");
    }
  }

  /** Makes alters, stops the writer, and returns the columns and properties that are not there. */
  private static List<String> lostOf(
      Client client, String name, int alters, AtomicBoolean done, Future<?> writer)
      throws Exception {
    List<String> made;
    try {
      made = alter(client, name, alters);
    } finally {
      done.set(true);
    }
    writer.get();
    Table table = client.stored(name);
    made.removeAll(table.getParameters().keySet());
    table.getSd().getCols().forEach(column -> made.remove(column.getName()));
    return made;
  }

  /** Returns the columns and properties that were acknowledged, and are not there at the end. */
  private static List<String> race(Spark.Version version, Metastore ofSpark, Metastore ofAlters)
      throws Exception {
    Spark spark = servers.startSpark(version, ofSpark, Map.of());
    int tables = Math.max(2, ALTERS / ALTERS_PER_TABLE);
    List<String> lost = new ArrayList<>();
    int writes = 0;
    for (int number = 0; number < tables; number++) {
      String name = "t" + number;
      String layout = LAYOUTS.get(number % LAYOUTS.size());
      spark.sql("CREATE TABLE " + name + " (id int, p int) " + layout);
      spark.sql("INSERT INTO " + name + " VALUES (0, 0)");
      AtomicBoolean done = new AtomicBoolean();
      CompletableFuture<Integer> writing =
          CompletableFuture.supplyAsync(() -> write(spark, name, layout.contains("(p)"), done));
      lost.addAll(lostOf(ofAlters.client(), name, ALTERS / tables, done, writing));
      writes += writing.get();
      System.out.printf(
          "Spark %s: %d rounds of writes, %d alters, %d saved, %d without the lock, %d lost%n",
          version,
          writes,
          (number + 1) * (ALTERS / tables),
          ofSpark.jmx().outcome("alter_saved"),
          ofSpark.jmx().outcome("alter_unordered"),
          lost.size());
    }
    assertThat(writes).isGreaterThanOrEqualTo(tables);
    return lost;
  }

  private static int write(Spark spark, String name, boolean partitioned, AtomicBoolean done) {
    int writes = 0;
    while (!done.get()) {
      writes++;
      // The quickest way to a write-back. On stock too, ADD PARTITION can fail beside ADD COLUMNS.
      for (int drop = 0; partitioned && drop < 5; drop++) {
        spark.sql("ALTER TABLE " + name + " DROP IF EXISTS PARTITION (p = -1)");
      }
      if (!partitioned || writes % 5 == 1) {
        spark.sql("INSERT INTO " + name + " (id, p) VALUES (1, 0)");
      }
      if (writes % 4 == 2) {
        spark.sql("ANALYZE TABLE " + name + " COMPUTE STATISTICS FOR COLUMNS id");
      } else if (writes % 4 == 3) {
        // The job may give up on a table whose columns keep changing.
        spark.analyzeAll(name, "--columns=id");
      }
    }
    return writes;
  }

  /** Does what Hive does for ADD COLUMNS and SET TBLPROPERTIES, in turn. */
  private static List<String> alter(Client client, String name, int alters) throws Exception {
    Random pauses = new Random(0);
    List<String> made = new ArrayList<>();
    for (int number = 0; number < alters; number++) {
      String added = name + "_" + number;
      boolean column = number % 2 == 0;
      client.alter(
          name,
          table -> {
            if (column) {
              table.getSd().addToCols(new FieldSchema(added, "int", null));
            } else {
              table.putToParameters(added, "set");
            }
          });
      made.add(added);
      // Otherwise the two clients fall into step, and meet at the same point each time.
      Thread.sleep(pauses.nextInt(40));
    }
    return made;
  }
}
