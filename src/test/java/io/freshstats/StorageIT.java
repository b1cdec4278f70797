package io.freshstats;

import static io.freshstats.testing.Client.partitionOf;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofPartition;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Hdfs;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.S3Server;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tables on HDFS, with and without Kerberos, and on S3. */
@Tag("slow")
class StorageIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  @Test
  void hdfs() throws Exception {
    Hdfs hdfs = servers.closeLater(new Hdfs(servers.newDirectory("hdfs"), false));
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .set("hive.metastore.warehouse.dir", hdfs.uri() + "/warehouse"));
    Client client = metastore.client();
    hdfs.writeRows("/t/p=1/a", 100_000);
    hdfs.writeRows("/t/p=1/_temporary/0/b", 7);
    hdfs.writeRows("/t/p=2/union/a", 2);
    hdfs.writeRows("/t/p=3/a", 3);
    Table table = client.create(partitionedTable("t", hdfs.uri() + "/t"));
    client.addPartitions(table, List.of(1, 2, 3));
    await(() -> client.parameters("t"), ofTable(3, 100_005));

    client.alter("t", 3, partition -> partition.getSd().setLocation(hdfs.uri() + "/never-made"));
    await(() -> client.parameters("t"), ofTable(2, 100_002));

    // The warehouse is not local, so the metastore's own disk is out of bounds.
    client.create(
        textTable(
            "local",
            "file:" + writeRows(servers.newDirectory("local").resolve("a"), 1).getParent()));
    eventually().until(() -> metastore.jmx().outcome("skipped_location_not_allowed") > 0);
    assertThat(client.parameters("local")).doesNotContainKey(TABLE_FINGERPRINT);
    assertThat(metastore.problems()).isEmpty();
  }

  @Test
  void hdfsWithKerberosPastTheLifeOfATicket() throws Exception {
    DatabaseServer database =
        servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(HiveVersion.V4_0);
    Metastore metastore =
        servers.start(new MetastoreConfig(HiveVersion.V4_0).on(database).withoutListener());
    metastore.client().create(textTable("t", servers.newDirectory("placeholder")));
    metastore.kill();

    // From here on the metastore demands Kerberos of its clients, so the test uses its database.
    Hdfs hdfs = servers.closeLater(new Hdfs(servers.newDirectory("hdfs"), true));
    hdfs.writeRows("/t/a", 1);
    Release command = Release.checkout().onHostOf(metastore);
    String uri = metastore.uri().replace("127.0.0.1", "localhost");
    try (Connection connection = database.connect();
        PreparedStatement move =
            connection.prepareStatement("update \"SDS\" set \"LOCATION\" = ?")) {
      move.setString(1, hdfs.uri() + "/t");
      move.executeUpdate();
      hdfs.secure(metastore.config().withListener().set("hive.freshstats.sweep.period", "2s"));
      metastore.resume();
      // The metastore logs in before it listens, so its first ticket is no younger than this.
      Instant expired = Instant.now().plus(Hdfs.TICKET_LIFE).plusSeconds(1);
      await(() -> tableParameters(connection), ofTable(1, 1));
      command.run("audit", "--uri", uri).failsWith(2, "kinit");

      eventually().until(() -> Instant.now().isAfter(expired));
      hdfs.writeRows("/t/b", 2);
      await(() -> tableParameters(connection), ofTable(2, 3));
    }

    assertThat(hdfs.withCredentials(command).run("audit", "--uri", uri).exitsWith(0).out())
        .contains("1 fresh");
  }

  @Test
  void s3WithOneListingForManyPartitions() throws Exception {
    S3Server s3 = servers.closeLater(new S3Server(servers.newDirectory("s3")));
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withJars("s3a")
                .setAll(s3.settings())
                .withJvmOption("-Dcom.amazonaws.sdk.disableEc2Metadata=true")
                .withJvmOption("-Ds3.request.log.level=debug"));
    Client client = metastore.client();
    IntStream.range(0, 60).forEach(p -> s3.writeRows("t/p=" + p + "/a", 2));
    s3.writeRows("t/p=1/nested/b", 5);
    s3.writeRows("t/p=1/_temporary/0/c", 100);
    s3.writeRows("t/stray", 100);
    s3.writeRows("elsewhere/a", 10);
    Table table = client.create(partitionedTable("t", S3Server.BUCKET + "/t"));
    client.addPartitions(table, IntStream.rangeClosed(0, 60).boxed().toList());
    Partition outside = partitionOf(table, "outside");
    outside.getSd().setLocation(S3Server.BUCKET + "/elsewhere");
    client.thrift.add_partition(outside);
    await(() -> client.parameters("t"), ofTable(62, 135));
    assertThat(client.parameters("t", 60)).containsAllEntriesOf(ofPartition(0, 0));

    metastore.kill();
    s3.writeRows("t/p=7/b", 1000);
    Files.delete(metastore.directory().resolve("metastore.log"));
    metastore.resume();
    await(() -> metastore.client().parameters("t"), ofTable(63, 1135));

    assertThat(metastore.log().lines().filter(line -> line.contains("Sending Request")).count())
        .as("requests for a look at 62 partitions, of which one has changed")
        .isBetween(3L, 30L);

    // As a large table with old files, it is counted only once an event asks for that.
    metastore.kill();
    s3.writeRows("t/p=8/b", 10);
    metastore
        .config()
        .withBothListeners()
        .set("hive.freshstats.small.table.size", "1B")
        .set("hive.freshstats.open.age", "0");
    metastore.resume();
    eventually()
        .ignoreExceptions()
        .until(() -> metastore.jmx().freshStats().getSweepsCompleted() > 0);
    assertThat(metastore.jmx().freshStats().getFilesRead()).isZero();
    metastore.client().fire("t", List.of(), Client.insertEvent(metastore.version()));
    await(() -> metastore.client().parameters("t"), ofTable(64, 1145));
    assertThat(metastore.problems()).isEmpty();
  }

  private static Map<String, String> tableParameters(Connection connection) throws SQLException {
    Map<String, String> parameters = new HashMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows =
            statement.executeQuery("select \"PARAM_KEY\", \"PARAM_VALUE\" from \"TABLE_PARAMS\"")) {
      while (rows.next()) {
        parameters.put(rows.getString(1), rows.getString(2));
      }
    }
    return parameters;
  }
}
