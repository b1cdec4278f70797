package io.freshstats.spark;

import static io.freshstats.testing.Figures.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Child;
import io.freshstats.testing.Client;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Jdks;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Needs;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** PySpark as it is installed from conda-forge, with the calls that the manual gives. */
@Tag("slow")
class PySparkIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final int NIGHTS = 7;

  /**
   * Each night is an application, which starts when it is given a line and says when it has ended.
   */
  private static final String LOADS =
      """
      import sys
      from pyspark.sql import SparkSession

      for night in range(%d):
          sys.stdin.readline()
          spark = SparkSession.builder.enableHiveSupport().getOrCreate()
          rows = spark.range(night * 100, night * 100 + 100).selectExpr("id", f"'{night}' AS p")
          rows.write.mode("append").partitionBy("p").saveAsTable("orders")
          spark.stop()
          print("ended", flush=True)

      sys.stdin.readline()
      spark = SparkSession.builder.enableHiveSupport().getOrCreate()
      """;

  @Test
  void aWeekOfLoadsEndsEachNightWithCurrentStatistics() throws Exception {
    Path python =
        Needs.present(
            Optional.ofNullable(System.getenv("FRESHSTATS_PYSPARK"))
                .map(prefix -> Path.of(prefix, "bin/python"))
                .filter(Files::isExecutable),
            "conda-forge's pyspark in the prefix that FRESHSTATS_PYSPARK names");
    Metastore metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1).withBothListeners());
    Client client = metastore.client();
    Path directory = servers.newDirectory("python");
    Path script =
        Files.writeString(
            directory.resolve("loads.py"),
            LOADS.formatted(NIGHTS)
                + documentedCall("column-statistics")
                + documentedCall("spark-extension"));
    Child child =
        servers.closeLater(
            Child.startPiped(command(python, script, metastore), directory.resolve("python.log")));
    BufferedReader out = child.process().inputReader(UTF_8);
    PrintStream in = new PrintStream(child.process().getOutputStream(), true, UTF_8);

    for (int night = 0; night < NIGHTS; night++) {
      in.println();
      assertThat(out.readLine()).as(child::logTail).isEqualTo("ended");
      assertThat(client.parameters("orders"))
          .containsEntry(Figures.SPARK + "colStats.id.max", "" + (night * 100 + 99));
      int partition = night;
      eventually().until(() -> !client.columns("orders", partition, List.of("id")).isEmpty());
    }

    in.println();
    assertThat(out.readLine())
        .as(child::logTail)
        .isEqualTo("default.orders: published; scanned 0 of 7 partitions");
    assertThat(out.lines().toList()).as(child::logTail).anyMatch(line -> line.contains("It fits."));
    assertThat(child.awaitExit()).isZero();
    assertThat(client.parameters("orders")).containsKey(Figures.SPARK + "colStats.id.histogram");
  }

  private static String documentedCall(String page) throws IOException {
    String manual = Files.readString(Runtimes.PROJECT.resolve("docs/" + page + ".md"));
    return manual.split("```python\n", 2)[1].split("```", 2)[0].replace("sales.", "default.");
  }

  private static ProcessBuilder command(Path python, Path script, Metastore metastore) {
    Map<String, String> settings = new HashMap<>(metastore.sparkSettings());
    settings.putAll(Spark.ON_WRITE);
    settings.putAll(
        Map.of(
            "spark.ui.enabled",
            "false",
            "spark.driver.extraJavaOptions",
            "-XX:TieredStopAtLevel=1"));
    StringBuilder arguments =
        new StringBuilder("--master local[2] --jars " + Runtimes.PACKAGED_JAR);
    settings.forEach((key, value) -> arguments.append(" --conf " + key + "=" + value));
    ProcessBuilder command =
        new ProcessBuilder(python.toString(), script.toString())
            .directory(script.getParent().toFile());
    command.environment().remove("SPARK_HOME");
    command
        .environment()
        .putAll(
            Map.of(
                "PYSPARK_SUBMIT_ARGS",
                arguments + " pyspark-shell",
                "PYSPARK_PYTHON",
                python.toString(),
                "SPARK_LOCAL_IP",
                "127.0.0.1",
                "JAVA_HOME",
                Jdks.java(17, 21).getParent().getParent().toString()));
    return command;
  }
}
