package io.freshstats.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A real Thrift metastore in a JVM of its own, with the packaged jar last on its classpath. */
public final class Metastore implements AutoCloseable {
  private final MetastoreConfig config;
  private final Path directory;
  private final int port = Child.freePort();
  private Child child;
  private Client client;
  private Jmx jmx;

  Metastore(MetastoreConfig config, Path directory) {
    this.config = config;
    this.directory = directory;
  }

  /** Starts it on its existing data, with its configuration as that now is. */
  public void resume() throws IOException {
    if (!Files.exists(Runtimes.PACKAGED_JAR)) {
      throw new IllegalStateException(
          "Run mvn package first: there is no " + Runtimes.PACKAGED_JAR);
    }
    Files.createDirectories(configurationDirectory());
    List<String> command =
        Child.java(
            config.java(),
            "-Xmx1g",
            "-Djava.io.tmpdir=" + directory,
            "-Djava.rmi.server.hostname=127.0.0.1",
            "-Dlog4j.configurationFile="
                + Runtimes.TARGET.resolve("test-classes/child-log4j2.properties"));
    command.addAll(config.jvmOptions);
    ProcessBuilder process =
        config.fromDistribution
            ? Distribution.command(config, directory, port, command)
            : fromJars(command);
    child = Child.start(process.directory(directory.toFile()), directory.resolve("metastore.log"));
    child.awaitReady(() -> Child.listens(port));
  }

  private ProcessBuilder fromJars(List<String> command) throws IOException {
    config.writeSite(configurationDirectory().resolve("hive-site.xml"), directory);
    List<String> classpath =
        new ArrayList<>(List.of(configurationDirectory().toString(), config.serverClasspath()));
    if (config.version == HiveVersion.V3_1 && config.java().equals(Jdks.java(17, 21))) {
      // The archive needs its jars first, and none of them holds a site file.
      Collections.reverse(classpath);
      command.addAll(ClassArchives.options(config.java(), config.version.classpath()));
    }
    command.addAll(List.of("org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", "" + port));
    ProcessBuilder process = new ProcessBuilder(command);
    process
        .environment()
        .put(
            "CLASSPATH",
            String.join(
                ":",
                String.join(":", classpath),
                Runtimes.TARGET.resolve("guest-classes").toString(),
                config.freshStats.toString()));
    return process;
  }

  /** Kills it as {@code kill -9} does. */
  public void kill() {
    if (client != null) {
      client.close();
      client = null;
    }
    jmx = null;
    child.close();
  }

  public void restart() throws IOException {
    kill();
    resume();
  }

  public MetastoreConfig config() {
    return config;
  }

  public HiveVersion version() {
    return config.version;
  }

  public Path directory() {
    return directory;
  }

  public Path configurationDirectory() {
    return directory.resolve("conf");
  }

  public String uri() {
    return "thrift://127.0.0.1:" + port;
  }

  /** The connection that the test's own thread uses. */
  public Client client() {
    if (client == null) {
      client = newClient();
    }
    return client;
  }

  public Client newClient() {
    return new Client(port, config.overHttp);
  }

  public Jmx jmx() {
    if (jmx == null) {
      jmx = new Jmx(child.process().pid());
    }
    return jmx;
  }

  public String log() {
    return child.log();
  }

  /** The warnings and errors that FreshStats has logged. */
  public List<String> problems() {
    return log()
        .lines()
        .filter(line -> line.matches(".* (WARN|ERROR) .*io\\.freshstats.*"))
        .toList();
  }

  /** What Spark needs in order to use this metastore. */
  public Map<String, String> sparkSettings() {
    Map<String, String> settings = new HashMap<>();
    settings.put("spark.sql.catalogImplementation", "hive");
    settings.put("spark.hadoop.hive.metastore.uris", uri());
    settings.put("spark.sql.warehouse.dir", directory.resolve("warehouse").toString());
    if (config.version.isAtLeast(HiveVersion.V4_0)) {
      // Spark's built-in client makes a call that these no longer have.
      settings.put("spark.sql.hive.metastore.version", "3.1.3");
      settings.put("spark.sql.hive.metastore.jars", "path");
      settings.put(
          "spark.sql.hive.metastore.jars.path",
          "file://" + Runtimes.classpath("hive-client-3.1.3").replace(":", ",file://"));
    }
    return settings;
  }

  @Override
  public void close() {
    kill();
  }
}
