package io.freshstats.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** The parameters that the files of {@link Directories#writeRows} should lead to. */
public final class Figures {
  public static final String SPARK = "spark.sql.statistics.";
  public static final String SPARK_SIZE = SPARK + "totalSize";
  public static final String FINGERPRINT = "freshstats.fingerprint";
  public static final String TABLE_FINGERPRINT = "spark.sql.sources." + FINGERPRINT;

  public static final String STAMP = "spark.sql.sources.freshstats.stamp";

  private Figures() {}

  public static Map<String, String> ofPartition(long files, long rows) {
    return Map.of("totalSize", "" + rows * 10, "numFiles", "" + files, "numRows", "" + rows);
  }

  public static Map<String, String> ofTable(long files, long rows) {
    Map<String, String> figures = new HashMap<>(ofPartition(files, rows));
    figures.put(SPARK_SIZE, "" + rows * 10);
    return figures;
  }

  /** Those of the files that now lie in the directories. */
  public static Map<String, String> onDisk(List<Path> directories) {
    return ofPartition(
        directories.stream().mapToLong(directory -> Directories.dataFiles(directory).size()).sum(),
        directories.stream().mapToLong(Directories::bytes).sum() / 10);
  }

  /** Patient, because it is there to find what never happens and not what is slow. */
  public static ConditionFactory eventually() {
    return Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(Long.getLong("freshstats.test.patience", 90)));
  }

  public static void await(Callable<Map<String, String>> parameters, Map<String, String> expected) {
    eventually().untilAsserted(() -> assertThat(parameters.call()).containsAllEntriesOf(expected));
  }
}
