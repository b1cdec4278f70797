package io.freshstats.testing;

import io.freshstats.testing.guests.AlterDisturber;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** How to start a metastore. By default it runs on Derby, with the one line that installs us. */
public final class MetastoreConfig {
  public static final String LISTENERS = "hive.metastore.event.listeners";
  public static final String LISTENER = "io.freshstats.FreshStatsListener";

  public static final String PRE_LISTENERS = "hive.metastore.pre.event.listeners";
  public static final String PRE_LISTENER = "io.freshstats.FreshStatsPreListener";

  final HiveVersion version;
  final List<String> jvmOptions = new ArrayList<>();
  private final List<String> profiles = new ArrayList<>();
  private final Map<String, String> settings = new LinkedHashMap<>(Map.of(LISTENERS, LISTENER));
  private int jdk;
  boolean fromDistribution;
  boolean overHttp;
  Path freshStats = Runtimes.PACKAGED_JAR;

  public MetastoreConfig(HiveVersion version) {
    this.version = version;
  }

  public MetastoreConfig set(String key, String value) {
    settings.put(key, value);
    return this;
  }

  public MetastoreConfig setAll(Map<String, String> more) {
    settings.putAll(more);
    return this;
  }

  public MetastoreConfig unset(String key) {
    settings.remove(key);
    return this;
  }

  /** Runs another build than the one under test. */
  public MetastoreConfig withFreshStats(Path jar) {
    freshStats = jar;
    return this;
  }

  /**
   * Apache's own archive of 4.0.1. Its configuration is written once, and it has no jar of ours.
   */
  public MetastoreConfig fromDistribution() {
    fromDistribution = true;
    return this;
  }

  public MetastoreConfig withoutListener() {
    settings.remove(PRE_LISTENERS, PRE_LISTENER);
    return set(LISTENERS, "");
  }

  public MetastoreConfig withListener() {
    return set(LISTENERS, LISTENER);
  }

  /** As the installer leaves it, so that nothing depends on a first event. */
  public MetastoreConfig withBothListeners() {
    return withListener().set(PRE_LISTENERS, PRE_LISTENER);
  }

  /** Serves Thrift over HTTP, which Hive has from release 4 on. */
  public MetastoreConfig overHttp() {
    overHttp = true;
    return set("metastore.server.thrift.transport.mode", "http")
        .set("metastore.server.thrift.http.path", "metastore");
  }

  /** Lets a test hold or fail an alter; see {@link AlterDisturber}. */
  public MetastoreConfig withAlterDisturber() {
    return set("hive.metastore.transactional.event.listeners", AlterDisturber.class.getName());
  }

  public MetastoreConfig on(DatabaseServer database) {
    return withJars("jdbc-drivers").setAll(database.settings());
  }

  /** Lets tables lie on {@link io.freshstats.testing.guests.FaultyFileSystem}. */
  public MetastoreConfig withFaultyFileSystem() {
    return set("fs.faulty.impl", "io.freshstats.testing.guests.FaultyFileSystem")
        .set("hive.freshstats.schemes", "file,faulty");
  }

  public MetastoreConfig withJars(String profile) {
    profiles.add(profile);
    return this;
  }

  public MetastoreConfig withJvmOption(String option) {
    jvmOptions.add(option);
    return this;
  }

  public MetastoreConfig onJdk(int feature) {
    jdk = feature;
    return this;
  }

  public Metastore start(Path directory) throws IOException {
    Metastore metastore = new Metastore(this, directory);
    metastore.resume();
    return metastore;
  }

  public Path java() {
    return jdk == 0 ? version.java() : Jdks.java(jdk, jdk);
  }

  /** Hive's and Hadoop's jars, and the drivers. */
  public String serverClasspath() {
    List<String> parts = new ArrayList<>(List.of(version.classpath()));
    profiles.forEach(profile -> parts.add(Runtimes.classpath(profile)));
    return String.join(":", parts);
  }

  void writeSite(Path file, Path directory) throws IOException {
    String metastorePackage = "org.apache.hadoop.hive.metastore.";
    String warehouse = "file:" + directory.resolve("warehouse");
    Configuration site = new Configuration(false);
    site.set("javax.jdo.option.ConnectionURL", "jdbc:derby:" + directory + "/derby;create=true");
    site.set("javax.jdo.option.ConnectionDriverName", "org.apache.derby.jdbc.EmbeddedDriver");
    site.set("hive.metastore.schema.verification", "false");
    site.set("datanucleus.schema.autoCreateAll", "true");
    site.set("hive.metastore.warehouse.dir", warehouse);
    if (version.isAtLeast(HiveVersion.V3_1)) {
      site.set("metastore.expression.proxy", metastorePackage + "DefaultPartitionExpressionProxy");
      site.set("metastore.task.threads.always", metastorePackage + "events.EventCleanerTask");
    }
    if (version.isAtLeast(HiveVersion.V4_0)) {
      site.set("metastore.thrift.bind.host", "127.0.0.1");
      site.set("metastore.warehouse.external.dir", warehouse + "-external");
      site.set("metastore.housekeeping.threads.on", "false");
    }
    settings.forEach(site::set);
    try (OutputStream out = Files.newOutputStream(file)) {
      site.writeXml(out);
    }
    // Hadoop's login reads its settings from its own file alone.
    Configuration core = new Configuration(false);
    site.getValByRegex("^hadoop\\.").forEach(core::set);
    try (OutputStream out = Files.newOutputStream(file.resolveSibling("core-site.xml"))) {
      core.writeXml(out);
    }
  }
}
