package io.freshstats.benchmark;

import io.freshstats.testing.Directories;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;

/** How soon a metastore on default settings is right again after kill -9, with no event. */
final class RestartBenchmark {
  private static final int PARTITIONS = 200;

  private RestartBenchmark() {}

  static void run(Path directory) throws Exception {
    Samples untilRight = new Samples();
    Samples untilOpen = new Samples();
    try (Lake lake = new Lake(directory, config -> config)) {
      for (int round = 0; round < 3; round++) {
        String name = "loading" + round;
        Path data = Lake.writePartitions(directory.resolve(name), PARTITIONS);
        Table table = lake.create(name, data, 0);
        lake.metastore
            .client()
            .addPartitions(table, IntStream.range(0, PARTITIONS).boxed().toList());
        lake.metastore.kill();
        for (Path file : Directories.dataFiles(data)) {
          Files.copy(file, file.resolveSibling("later.parquet"));
        }
        double start = Samples.millis(lake.metastore::resume);
        untilOpen.add(start);
        untilRight.add(start + Samples.millis(() -> lake.awaitRows(name, 2 * PARTITIONS)));
      }
    }
    Report.table("From the start of the process until", "Time");
    Report.row("its port is open", untilOpen);
    Report.row("a table of 200 partitions is right", untilRight);
  }
}
