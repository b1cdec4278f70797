package io.freshstats.alter;

import static io.freshstats.testing.Background.inBackground;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.STAMP;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.ColumnStatistics;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsData;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsDesc;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsObj;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.PrincipalType;
import org.apache.hadoop.hive.metastore.api.StringColumnStatsData;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What becomes of clients' alters on every version of the metastore. */
@ParameterizedClass(name = "Hive {0}")
@MethodSource("io.freshstats.testing.Matrix#hiveVersions")
class AltersIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final int ALTERS = Integer.getInteger("freshstats.test.alters", 60);
  private static final String DDL_TIME = "transient_lastDdlTime";

  private static Metastore metastore;
  private static Client client;
  private Path data;

  AltersIT(HiveVersion unusedVersion) {}

  @BeforeParameterizedClassInvocation
  static void start(HiveVersion version) throws Exception {
    MetastoreConfig config =
        new MetastoreConfig(version)
            .withBothListeners()
            .set("hive.hmshandler.retry.interval", "10ms")
            .set("hive.freshstats.wait", "30s");
    metastore =
        servers.start(version.isAtLeast(HiveVersion.V3_1) ? config.withAlterDisturber() : config);
    client = metastore.client();
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  private void create(String name) throws Exception {
    data = servers.newDirectory("data");
    writeRows(data.resolve("p=1/a"), 1);
    client.addPartitions(client.create(partitionedTable(name, data)), List.of(1));
    await(() -> client.parameters(name), ofTable(1, 1));
  }

  private static void setTeam(String name) throws Exception {
    client.alter(name, table -> table.putToParameters("team", "sales"));
  }

  @Test
  void aWriteBackKeepsAnAlterWhicheverConnectionSendsIt() throws Exception {
    create("kept");
    Table copy = client.get("kept");
    setTeam("kept");
    client.alter("kept", table -> table.getSd().addToCols(new FieldSchema("added", "int", null)));
    writeRows(data.resolve("p=1/b"), 2);

    servers.closeLater(metastore.newClient()).writeBack(copy);

    assertThat(client.stored("kept").getSd().getCols()).hasSize(2);
    assertThat(client.parameters("kept"))
        .containsEntry("team", "sales")
        .containsAllEntriesOf(ofTable(2, 3))
        .doesNotContainKey(STAMP);
  }

  @Test
  void aClientWithAPoolOfConnectionsHasEveryAlterStored() throws Exception {
    create("pooled");
    List<Client> pool =
        Stream.generate(() -> servers.closeLater(metastore.newClient())).limit(3).toList();
    for (int round = 0; round < 6; round++) {
      Client first = pool.get(round % 3);
      Client second = pool.get((round + 1) % 3);
      first.get("pooled");
      second.alter("pooled", table -> table.putToParameters("team", "sales"));
      Table copy = second.get("pooled");
      copy.getParameters().remove("team");

      first.send(copy);

      assertThat(client.parameters("pooled")).doesNotContainKey("team");
    }
  }

  /** Both copies are wholly unchanged, and their DDL time is most often the current second. */
  @Test
  void anUnchangedCopyIsARollbackUnlessItComesWithoutItsDdlTime() throws Exception {
    create("unchanged");
    client.alter("unchanged", table -> table.getParameters().remove(DDL_TIME));
    Table copy = client.get("unchanged");
    Table fromSpark = copy.deepCopy();
    fromSpark.getParameters().remove(DDL_TIME);
    setTeam("unchanged");

    client.send(fromSpark);
    assertThat(client.parameters("unchanged")).containsKey("team");

    client.send(copy);
    assertThat(client.parameters("unchanged")).doesNotContainKeys("team", STAMP);
  }

  @Test
  void aChangeOfTheOwnersTypeAloneIsStored() throws Exception {
    create("owned");
    client.alter(
        "owned",
        table -> {
          table.setOwnerType(PrincipalType.ROLE);
          table.getParameters().remove(DDL_TIME);
        });

    boolean hasOwnerTypes = metastore.version().isAtLeast(HiveVersion.V3_1);
    assertThat(client.stored("owned").getOwnerType())
        .isEqualTo(hasOwnerTypes ? PrincipalType.ROLE : PrincipalType.USER);
  }

  @Test
  void aColumnThatHasStatisticsCanBeRenamed() throws Exception {
    client.create(textTable("renamed", servers.newDirectory("data")));
    ColumnStatisticsData line =
        ColumnStatisticsData.stringStats(new StringColumnStatsData(9, 9, 0, 1));
    client.thrift.update_table_column_statistics(
        new ColumnStatistics(
            new ColumnStatisticsDesc(true, "default", "renamed"),
            List.of(new ColumnStatisticsObj("line", "string", line))));

    client.alter("renamed", table -> table.getSd().getCols().get(0).setName("text"));

    assertThat(client.stored("renamed").getSd().getCols().get(0).getName()).isEqualTo("text");
  }

  @Test
  void aStampThatCannotBeTrustedCountsAsAbsent() throws Exception {
    create("other");
    create("stamped");
    String others = client.parametersAsRead("other").get(STAMP);
    List<UnaryOperator<String>> spoilers =
        List.of(
            stamp -> others,
            stamp -> "",
            stamp -> "2" + stamp.substring(1),
            stamp -> stamp.replaceFirst("^(1:\\w+:\\w+):\\w+", "$1:0"));
    for (UnaryOperator<String> spoiler : spoilers) {
      Table copy = client.get("stamped");
      copy.putToParameters(STAMP, spoiler.apply(copy.getParameters().get(STAMP)));
      setTeam("stamped");

      client.writeBack(copy);

      assertThat(client.parameters("stamped")).doesNotContainKeys("team", STAMP);
    }
  }

  @Test
  void aTableThatIsCreatedFromACopyStoresNoStamp() throws Exception {
    create("model");
    Table copy = client.get("model");
    assertThat(copy.getParameters()).containsKey(STAMP);
    copy.setTableName("like_model");
    copy.unsetId();
    // No refresh looks at an opted-out table that has none of our statistics.
    copy.getParameters().keySet().retainAll(Set.of(STAMP, "EXTERNAL"));
    copy.putToParameters("freshstats.enabled", "false");

    client.create(copy);

    assertThat(client.parameters("like_model")).doesNotContainKey(STAMP);
  }

  @Test
  void aWriteBackThatTheMetastoreRepeatsIsStillAWriteBack() throws Exception {
    create("repeated");
    Table copy = client.get("repeated");
    setTeam("repeated");
    Path failure = Files.createFile(metastore.directory().resolve("fail-repeated"));

    client.writeBack(copy);

    assertThat(client.parameters("repeated")).containsKey("team").doesNotContainKey(STAMP);
    assertThat(Files.exists(failure))
        .as("only 2.3 has no disturber")
        .isEqualTo(!metastore.version().isAtLeast(HiveVersion.V3_1));
  }

  /** The reader is as fast as it can be, and gets the stored table without a check. */
  @Test
  void aTableNeverHasOurCountWithoutSparksSize() throws Exception {
    create("counted");
    Client writer = servers.closeLater(metastore.newClient());
    Future<?> writes =
        inBackground(
            () -> {
              for (int write = 0; write < 15; write++) {
                writer.writeBack(writer.get("counted"));
              }
            });
    while (!writes.isDone()) {
      Map<String, String> stored = client.parameters("counted");
      // Derby can show a reader some of the rows of a commit and not the others.
      if (stored.containsKey("numRows")
          && stored.containsKey("EXTERNAL")
          && stored.containsKey(DDL_TIME)) {
        assertThat(stored).containsKey(SPARK_SIZE);
      }
    }
    writes.get();
    assertThat(client.parameters("counted", 1)).containsEntry(SPARK_SIZE, "10");
  }

  /** Each write-back makes us insert Spark's size again, while the other client's copy has it. */
  @Test
  void noAlterFailsOrIsRepeatedBecauseOfOurWrite() throws Exception {
    create("raced");
    int logged = metastore.log().length();
    Client writer = servers.closeLater(metastore.newClient());
    AtomicBoolean done = new AtomicBoolean();
    Future<?> writes =
        inBackground(
            () -> {
              while (!done.get()) {
                writer.writeBack(writer.get("raced"));
              }
            });
    try {
      for (int alter = 0; alter < ALTERS; alter++) {
        String key = "alter" + alter;
        client.alter("raced", table -> table.putToParameters(key, "made"));
      }
    } finally {
      done.set(true);
    }
    writes.get();

    assertThat(client.parameters("raced").keySet())
        .filteredOn(key -> key.startsWith("alter"))
        .hasSize(ALTERS);
    assertThat(metastore.log().substring(logged))
        .doesNotContain("Retrying HMSHandler", "duplicate key");
    assertThat(metastore.problems()).isEmpty();
  }
}
