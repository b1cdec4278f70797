package io.freshstats.released;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Child;
import io.freshstats.testing.Runtimes;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stores hold entries under these ids. If one changes, an upgrade scans its data again. */
class EntryIdIT {
  @Test
  void ofTablesAndPartitions(@TempDir Path directory) throws Exception {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    ProcessBuilder command = new ProcessBuilder(Child.java(java, EntryIds.class.getName()));
    command
        .environment()
        .put(
            "CLASSPATH",
            String.join(
                ":",
                Runtimes.classpath("spark-3.5"),
                Runtimes.PACKAGED_JAR.toString(),
                Runtimes.TARGET.resolve("test-classes").toString()));
    Path output = directory.resolve("output");
    Child.run(command, output);

    assertThat(Files.readAllLines(output))
        .contains(
            "HIVE_TEXT table -1136480484356655254",
            "HIVE_TEXT partition -5364045808371998883",
            "HIVE_PARQUET table 5254837917286377352",
            "HIVE_PARQUET partition 1125452457567647918",
            "USING_CSV table -7465751718907442761",
            "USING_CSV partition -3911996587568516794",
            "HIVE_TEXT entry -6951295999148896404",
            "HIVE_TEXT column 2132612004829679006",
            "HIVE_PARQUET entry 4397697013038189727",
            "HIVE_PARQUET column 2000414727094450459",
            "USING_CSV entry -5225564692374102647",
            "USING_CSV column 2759735578197656469");
  }
}
