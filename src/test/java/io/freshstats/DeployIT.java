package io.freshstats;

import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.ofTable;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.freshstats.spark.Analyze;
import io.freshstats.spark.analyze.AnalyzeCommand;
import io.freshstats.testing.Child;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Needs;
import io.freshstats.testing.Prometheus;
import io.freshstats.testing.Release;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.guests.RecordingListener;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import picocli.CommandLine;

/** The release archive's files, as far as they can be checked without a container engine. */
@Tag("slow")
class DeployIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Path deploy;

  @BeforeAll
  static void unpack() throws IOException {
    deploy = Release.unpackInto(servers.newDirectory("release with spaces")).deploy();
  }

  @Test
  void installTwiceAndUndoOnApachesOwnConfiguration() throws IOException {
    Path home = servers.newDirectory("home");
    Path original = Runtimes.distribution().resolve("conf/metastore-site.xml");
    Path site =
        Files.copy(
            original, Files.createDirectory(home.resolve("conf")).resolve("metastore-site.xml"));
    Path jar = Files.createDirectory(home.resolve("lib")).resolve("freshstats.jar");

    run(deploy.resolve("install"), "--home", home, "--set", "hive.freshstats.wait=2s");
    assertThat(run(deploy.resolve("install"), "--home", home)).contains("Nothing to change");
    Configuration installed = new Configuration(false);
    installed.addResource(site.toUri().toURL());
    assertThat(installed.get("hive.freshstats.wait")).isEqualTo("2s");
    assertThat(installed.get(MetastoreConfig.LISTENERS)).isEqualTo(MetastoreConfig.LISTENER);
    assertThat(installed.get(MetastoreConfig.PRE_LISTENERS))
        .isEqualTo(MetastoreConfig.PRE_LISTENER);
    assertThat(jar).hasSameBinaryContentAs(Runtimes.PACKAGED_JAR);
    assertThat(Path.of(site + ".before-freshstats.1")).hasSameBinaryContentAs(original);

    run(deploy.resolve("install"), "--home", home, "--undo");
    assertThat(site).hasSameBinaryContentAs(original);
    assertThat(jar).doesNotExist();
  }

  @Test
  void installIntoSparkKeepsDeltasExtensionAndTheUndoRestoresTheFile() throws IOException {
    Path home = servers.newDirectory("spark");
    Path jar = Files.createDirectory(home.resolve("jars")).resolve("freshstats.jar");
    String original = "# Ours.\r\nspark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension\r\n";
    Path file = Directories.write(home.resolve("etc/spark-defaults.conf"), original);
    Path install = deploy.resolve("install");
    Path conf = file.getParent();

    run(install, "--spark-home", home, "--spark-conf", conf, "--store-url", "jdbc:mysql://db/f");
    assertThat(jar).hasSameBinaryContentAs(Runtimes.PACKAGED_JAR);
    assertThat(Files.readString(file))
        .contains("SessionExtension,io.freshstats.spark.FreshStatsExtension\r\n")
        .contains("spark.freshstats.store.url  jdbc:mysql://db/f\r\n");

    run("env", "SPARK_CONF_DIR=" + conf, install, "--spark-home", home, "--undo");
    assertThat(Files.readString(file)).isEqualTo(original);
    assertThat(jar).doesNotExist();
  }

  @Test
  void theUnitHandsSparkACommandThatTheJobAccepts() throws IOException {
    Path unit = deploy.resolve("systemd/freshstats-watch.service");
    // This home's spark-submit prints its arguments, one to a line.
    Path spark = servers.newDirectory("spark");
    Path submit =
        Directories.write(spark.resolve("bin/spark-submit"), "#!/bin/sh\nprintf '%s\\n' \"$@\"\n");
    assertThat(submit.toFile().setExecutable(true)).isTrue();
    String start =
        matches("(?<=\\nExecStart=/opt/freshstats/deploy/freshstats )(.*\\\\\\n)*.*", unit).get(0);
    List<Object> command =
        new ArrayList<>(List.of("env", "SPARK_HOME=" + spark, deploy.resolve("freshstats")));
    command.addAll(List.of(start.split("[\\s\\\\]+", -1)));

    assertWatchesAllTables(run(command.toArray()).lines().toList());
    assertThat(matches("(?m)^SuccessExitStatus=.*", unit)).containsExactly("SuccessExitStatus=143");

    Path analyzer = Path.of("/usr/bin/systemd-analyze");
    if (Files.isExecutable(analyzer)) {
      String here =
          Files.readString(unit).replace("/opt/freshstats/deploy/freshstats", submit.toString());
      Path copy = Directories.write(spark.resolve(unit.getFileName()), here);
      assertThat(run(analyzer, "verify", copy)).doesNotContain(unit.getFileName().toString());
    }
  }

  @Test
  void theManifestRunsOneWatcherWithItsPasswordFromASecret() throws IOException {
    Path manifest = deploy.resolve("kubernetes/watch.yaml");
    String json =
        run(Needs.program("kubectl"), "patch", "--local", "-f", manifest, "-p", "{}", "-ojson");
    JsonNode deployment = new ObjectMapper().readTree(json).get("spec");
    JsonNode container = deployment.at("/template/spec/containers/0");
    List<String> command = new ArrayList<>();
    container.get("command").forEach(word -> command.add(word.asText()));
    container.get("args").forEach(word -> command.add(word.asText()));

    assertWatchesAllTables(command);
    assertThat(deployment.get("replicas").asInt()).isEqualTo(1);
    assertThat(deployment.at("/selector/matchLabels"))
        .isEqualTo(deployment.at("/template/metadata/labels"));
    assertThat(container.get("volumeMounts").findValuesAsText("name"))
        .isEqualTo(deployment.at("/template/spec/volumes").findValuesAsText("name"));
    assertThat(container.findValuesAsText("mountPath")).contains("/etc/freshstats");
  }

  /** Checks the arguments of spark-submit, of which those after the jar are the job's. */
  private static void assertWatchesAllTables(List<String> arguments) {
    String[] ofJob =
        arguments.stream()
            .dropWhile(word -> !word.endsWith("/freshstats.jar"))
            .skip(1)
            .toArray(String[]::new);
    CommandLine.ParseResult job = new CommandLine(new AnalyzeCommand()).parseArgs(ofJob);
    assertThat(job.hasMatchedOption("--watch")).isTrue();
    assertThat(job.matchedPositional(0).stringValues()).containsExactly("*.*");
    assertThat(String.join(" ", arguments))
        .contains(Analyze.class.getName(), "provider.path=localjceks://file/etc/freshstats/")
        .doesNotContain("password");
  }

  @Test
  void theImagesBuildStepAppendsToTheListsAndItsOptionReplacesNoAuthorizer() throws IOException {
    Path home = servers.newDirectory("image");
    Files.copy(
        Runtimes.PACKAGED_JAR,
        Files.createDirectory(home.resolve("lib")).resolve("freshstats.jar"));
    Path site =
        Directories.write(
            home.resolve("conf/hive-site.xml"),
            "<configuration><property><name>%s</name><value>their.Authorizer</value></property></configuration>"
                .formatted(MetastoreConfig.PRE_LISTENERS));
    Path dockerfile = deploy.resolve("docker/Dockerfile");
    String step = matches("(?<=\\nRUN )(.*\\\\\\n)*.*", dockerfile).get(0);

    run("sh", "-c", step.replace("/opt/hive", "\"$0\""), home);
    assertThat(site).content().contains(">their.Authorizer," + MetastoreConfig.PRE_LISTENER + "<");
    assertThat(matches("-D\\S+", dockerfile)).hasSize(2).noneMatch(it -> it.contains("pre.event"));
  }

  @Test
  void theImagesOptionsWinOverAListInASiteFile() throws Exception {
    MetastoreConfig config = withOtherListenerInSiteFile();
    matches("-D[^\\s\"]+", deploy.resolve("docker/Dockerfile"))
        .forEach(option -> config.withJvmOption(option.replace("\\", "")));
    assertThat(servers.start(config).jmx().freshStats().isEventListener()).isTrue();
  }

  private static MetastoreConfig withOtherListenerInSiteFile() {
    return new MetastoreConfig(HiveVersion.V4_0)
        .withoutListener()
        .set("metastore.event.listeners", RecordingListener.class.getName());
  }

  @Test
  void thePatchsOptionsRegisterBothListenersAndTheExporterServesEveryAlert() throws Exception {
    List<String> options = matches("-Dmetastore\\S+", deploy.resolve("kubernetes/patch.yaml"));
    int port = Child.freePort();
    String agent = Prometheus.exporter(port, deploy.resolve("monitoring/jmx-exporter.yaml"));
    Metastore metastore =
        servers.start(
            withOtherListenerInSiteFile()
                .withJvmOption(options.get(0))
                .withJvmOption(options.get(1))
                .withJvmOption(agent));
    metastore
        .client()
        .create(
            textTable("t", writeRows(servers.newDirectory("data").resolve("a"), 3).getParent()));
    await(() -> metastore.client().parameters("t"), ofTable(1, 3));

    String page;
    try (InputStream metrics =
        URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
      page = new String(metrics.readAllBytes(), UTF_8);
    }
    assertThat(page)
        .contains(
            "freshstats_active 1.0",
            "freshstats_event_listener 1.0",
            "freshstats_pre_event_listener 1.0",
            "freshstats_failing_tables 0.0",
            "freshstats_columns_behind_tables 0.0",
            "freshstats_bytes_read_total 30.0");
    Path alerts = deploy.resolve("monitoring/alerts.yaml");
    assertThat(matches("freshstats_\\w+", alerts))
        .isNotEmpty()
        .allSatisfy(metric -> assertThat(page).contains("\n" + metric));
    assertThat(matches("(?<=outcome=~?\"|\\|)\\w+", alerts))
        .contains("withdrawn", "check_unfinished", "check_refused")
        .allSatisfy(outcome -> assertThat(page).contains("{outcome=\"" + outcome + "\"}"));
  }

  @Test
  void eachAlertFiresForItsFaultAlone() throws IOException {
    Path alerts = deploy.resolve("monitoring/alerts.yaml");
    Path tests =
        Files.copy(
            Runtimes.TARGET.resolve("test-classes/io/freshstats/alerts-test.yaml"),
            alerts.resolveSibling("test.yaml"));
    assertThat(run(Needs.program("promtool"), "test", "rules", tests)).contains("SUCCESS");
    assertThat(matches("(?<=alertname=\")\\w+", tests))
        .hasSameElementsAs(matches("(?<=alert: )\\w+", alerts));
  }

  @Test
  void composeAcceptsItsFile() throws IOException {
    assertThat(
            run(
                Needs.program("docker-compose"),
                "-f",
                deploy.resolve("docker/compose.yaml"),
                "config"))
        .contains("context: " + deploy.resolveSibling("lib"));
  }

  @Test
  void theKubernetesPatchKeepsWhatTheDeploymentHad() throws IOException {
    Path deployment =
        Directories.write(
            servers.newDirectory("kubernetes").resolve("deployment.yaml"),
            """
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: hive-metastore}
            spec:
              template:
                spec:
                  containers:
                    - {name: metastore, image: theirs, env: [{name: SERVICE_OPTS, value: kept}]}
            """);
    Path patch = deploy.resolve("kubernetes/patch.yaml");
    assertThat(
            run(
                Needs.program("kubectl"),
                "patch",
                "--local",
                "-f",
                deployment,
                "--patch-file",
                patch,
                "-oyaml"))
        .contains(
            "image: theirs",
            "value: kept",
            MetastoreConfig.LISTENER,
            MetastoreConfig.PRE_LISTENER,
            "subPath: freshstats.jar")
        .containsOnlyOnce("name: metastore\n");
  }

  private static List<String> matches(String regex, Path file) throws IOException {
    return Pattern.compile(regex)
        .matcher(Files.readString(file))
        .results()
        .map(MatchResult::group)
        .toList();
  }

  private static String run(Object... command) throws IOException {
    Path log = servers.newDirectory("command").resolve("log");
    Child.run(new ProcessBuilder(Stream.of(command).map(String::valueOf).toList()), log);
    return Files.readString(log);
  }
}
