package io.freshstats;

import static io.freshstats.testing.Client.partitionOf;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.onDisk;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A seeded sequence of DDL, file writes and kills must converge to what the JDK counts on disk.
 * {@code -Dfreshstats.test.seed} picks another sequence.
 */
@Tag("slow")
class RandomSequenceIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String UNPARTITIONED = "";

  private final Random random = new Random(Long.getLong("freshstats.test.seed", 20_261_225));

  /** For each table, the directory of each partition. */
  private final Map<String, Map<String, Path>> model = new TreeMap<>();

  private Metastore metastore;
  private Path data;
  private int names;

  @Test
  void convergesToAnIndependentCount() throws Exception {
    DatabaseServer database = servers.start(DatabaseServer.Product.POSTGRESQL);
    metastore = servers.start(new MetastoreConfig(HiveVersion.V4_0).on(database));
    data = servers.newDirectory("data");
    for (int round = 0; round < 4; round++) {
      for (int step = 0; step < 100; step++) {
        act(metastore.client());
      }
      if (round % 2 == 0) {
        metastore.kill();
        model.values().forEach(directories -> directories.values().forEach(this::writeFile));
        metastore.resume();
      }
      awaitTheModel(metastore.client());
    }
  }

  private void act(Client client) throws Exception {
    if (model.size() < 4) {
      create(client);
      return;
    }
    String table = pick(List.copyOf(model.keySet()));
    Map<String, Path> directories = model.get(table);
    boolean partitioned = !directories.containsKey(UNPARTITIONED);
    int action = random.nextInt(20);
    if (action == 0) {
      client.thrift.drop_table("default", table, false);
      model.remove(table);
    } else if (action == 1) {
      String renamed = "t" + ++names;
      client.alter(table, stored -> stored.setTableName(renamed));
      model.put(renamed, model.remove(table));
    } else if (partitioned && (action < 7 || directories.isEmpty())) {
      Partition partition = partitionOf(client.get(table), ++names);
      directories.put("" + names, newDirectory());
      partition.getSd().setLocation("file:" + directories.get("" + names));
      client.thrift.add_partition(partition);
    } else {
      change(client, table, pick(List.copyOf(directories.keySet())), action);
    }
  }

  private void change(Client client, String table, String value, int action) throws Exception {
    Map<String, Path> directories = model.get(table);
    boolean partitioned = !value.equals(UNPARTITIONED);
    if (action < 9 && partitioned) {
      client.dropPartition(table, value);
      directories.remove(value);
    } else if (action < 11) {
      directories.put(value, newDirectory());
      String location = "file:" + directories.get(value);
      if (partitioned) {
        client.alter(table, value, partition -> partition.getSd().setLocation(location));
      } else {
        client.alter(table, stored -> stored.getSd().setLocation(location));
      }
    } else if (action < 13 && partitioned) {
      client.alter(table, value, partition -> partition.putToParameters("numRows", "12345"));
    } else if (action < 15) {
      for (Path file : Directories.dataFiles(directories.get(value))) {
        Files.delete(file);
      }
      client.announceWrite(table);
    } else {
      writeFile(directories.get(value));
      if (random.nextBoolean()) {
        client.announceWrite(table);
      }
    }
  }

  private void create(Client client) throws Exception {
    String name = "t" + ++names;
    Path directory = newDirectory();
    model.put(name, new TreeMap<>());
    if (random.nextInt(3) == 0) {
      model.get(name).put(UNPARTITIONED, directory);
      client.create(textTable(name, directory));
    } else {
      client.create(partitionedTable(name, directory));
    }
  }

  private Path newDirectory() {
    Path directory = data.resolve("d" + random.nextLong());
    writeFile(directory);
    return directory;
  }

  private void writeFile(Path directory) {
    writeRows(directory.resolve("f" + random.nextInt(4)), random.nextInt(100));
  }

  private void awaitTheModel(Client client) {
    model.forEach(
        (table, directories) -> {
          Map<String, String> total = new HashMap<>(onDisk(new ArrayList<>(directories.values())));
          total.put(SPARK_SIZE, total.get("totalSize"));
          // Only a read finds the files that were written without an event.
          await(() -> client.parametersAsRead(table), total);
          directories.forEach(
              (value, directory) -> {
                if (!value.equals(UNPARTITIONED)) {
                  await(() -> client.parameters(table, value), onDisk(List.of(directory)));
                }
              });
        });
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
