package io.freshstats.cli;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.freshstats.stats.StatsParameters;
import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Install, use, uninstall and {@code remove} leave what a stock metastore would hold. */
@Tag("slow")
class UninstallIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final List<String> PARTITIONED =
      List.of("old_parted", "old_analyzed", "new_parted", "new_late", "new_altered");
  private static final List<String> PLAIN =
      List.of("old_plain", "new_plain", "new_late_plain", "new_altered_plain");

  @Test
  void everyTableAndPartitionHasWhatItHasOnStock() throws Exception {
    Metastore stock = servers.start(new MetastoreConfig(HiveVersion.V3_1).withoutListener());
    Metastore ours = servers.start(new MetastoreConfig(HiveVersion.V3_1).withoutListener());
    loadBeforeTheInstall(stock);
    loadBeforeTheInstall(ours);
    ours.config().withListener();
    ours.restart();
    loadAfterTheInstall(stock);
    loadAfterTheInstall(ours);
    for (String name : Iterables.concat(PARTITIONED, PLAIN)) {
      await(() -> ours.client().parametersAsRead(name), ofTable(1, 10));
    }

    // A stock metastore measures what is altered.
    for (Metastore metastore : List.of(stock, ours)) {
      metastore
          .client()
          .alter("new_altered", 1, partition -> partition.putToParameters("team", "sales"));
      metastore
          .client()
          .alter("new_altered_plain", table -> table.putToParameters("team", "sales"));
    }

    ours.kill();
    ours.config().withoutListener();
    Release.checkout().onHostOf(ours).run("remove", "--yes").exitsWith(0);
    ours.resume();

    Map<String, Map<String, String>> expected = statisticsOn(stock);
    assertThat(expected.get("old_plain")).containsEntry("totalSize", "100");
    assertThat(expected.get("new_late_plain")).isEmpty();
    assertThat(statisticsOn(ours)).isEqualTo(expected);
  }

  private static void loadBeforeTheInstall(Metastore metastore) throws Exception {
    createOverFiles(metastore, "old_plain");
    createOverFiles(metastore, "old_parted");
    createOverFiles(metastore, "old_analyzed");
    // What Spark's ANALYZE NOSCAN leaves.
    metastore.client().alter("old_analyzed", table -> table.putToParameters(SPARK_SIZE, "100"));
  }

  private static void loadAfterTheInstall(Metastore metastore) throws Exception {
    createOverFiles(metastore, "new_plain");
    createOverFiles(metastore, "new_parted");
    for (String name : List.of("new_late", "new_late_plain", "new_altered", "new_altered_plain")) {
      create(metastore, name);
      writeFiles(metastore, name);
    }
  }

  private static void createOverFiles(Metastore metastore, String name) throws Exception {
    writeFiles(metastore, name);
    create(metastore, name);
  }

  private static void writeFiles(Metastore metastore, String name) {
    writeRows(
        metastore.directory().resolve(name).resolve(PLAIN.contains(name) ? "a" : "p=1/a"), 10);
  }

  private static void create(Metastore metastore, String name) throws Exception {
    Path data = metastore.directory().resolve(name);
    Client client = metastore.client();
    if (PLAIN.contains(name)) {
      client.create(textTable(name, data));
    } else {
      client.addPartitions(client.create(partitionedTable(name, data)), List.of(1));
    }
  }

  /** A 0 is left out, because no engine plans on it. */
  private static Map<String, Map<String, String>> statisticsOn(Metastore metastore)
      throws Exception {
    Map<String, Map<String, String>> all = new TreeMap<>();
    for (String name : Iterables.concat(PARTITIONED, PLAIN)) {
      all.put(name, metastore.client().parameters(name));
      if (PARTITIONED.contains(name)) {
        all.put(name + "/p=1", metastore.client().parameters(name, 1));
      }
    }
    all.values()
        .forEach(
            parameters ->
                parameters
                    .entrySet()
                    .removeIf(
                        entry ->
                            !StatsParameters.isKey(entry.getKey())
                                || entry.getValue().equals("0")));
    return all;
  }
}
