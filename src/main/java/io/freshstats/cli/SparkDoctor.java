package io.freshstats.cli;

import static io.freshstats.cli.Check.fault;
import static io.freshstats.cli.Check.sound;
import static io.freshstats.cli.install.SparkDefaults.EXTENSION;
import static io.freshstats.cli.install.SparkDefaults.EXTENSIONS;

import com.google.common.collect.ImmutableMap;
import io.freshstats.cli.install.SparkDefaults;
import io.freshstats.cli.install.SparkJars;
import io.freshstats.support.Failures;
import io.freshstats.support.Version;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarFile;

/** The checks of a Spark installation, made from its jars and its spark-defaults.conf. */
final class SparkDoctor {
  private static final String INSTALL = "run deploy/install --spark-home DIR";

  private final Site site;
  private final SparkDefaults defaults;
  private final SparkJars jars;
  private final boolean knowsHome;

  private SparkDoctor(Site site, SparkOptions options, Path configuration) throws IOException {
    this.site = site;
    defaults = SparkDefaults.read(configuration.resolve(SparkDefaults.FILE_NAME));
    jars = new SparkJars(options.jars(), defaults);
    knowsHome = options.jars().isPresent();
  }

  /**
   * Returns each check by its name, in the order of the report; none if no Spark is known.
   *
   * @param mayBeUnused whether this Spark was only found beside a metastore, which needs nothing in
   *     Spark. It is then no fault that Spark has neither the jar nor the extension.
   */
  static Map<String, Check> examine(Site site, SparkOptions options, boolean mayBeUnused) {
    Optional<Path> configuration = options.configuration();
    if (!configuration.isPresent()) {
      return ImmutableMap.of();
    }
    try {
      return new SparkDoctor(site, options, configuration.get()).examine(mayBeUnused);
    } catch (IOException e) {
      String problem =
          e instanceof FileSystemException ? Failures.describe(e) : String.valueOf(e.getMessage());
      return ImmutableMap.of(
          "spark",
          mayBeUnused
              ? sound("not checked", problem)
              : fault(problem, "correct that, or run this as a user who may read Spark's files"));
    }
  }

  private Map<String, Check> examine(boolean mayBeUnused) throws IOException {
    Map<String, Check> checks = new LinkedHashMap<>();
    List<Path> ours = jars.ours();
    if (mayBeUnused && ours.isEmpty() && !defaults.list(EXTENSIONS).contains(EXTENSION)) {
      checks.put(
          "spark",
          sound(defaults.path + " does not use FreshStats; the listener works without that"));
      return checks;
    }
    checks.put("spark-jar", jar(ours));
    checks.put("spark-extension", extension());
    checks.putAll(new StoreDoctor(site, defaults, jars).examine());
    return checks;
  }

  /** Checks that every FreshStats jar that Spark loads is of this release. */
  private Check jar(List<Path> ours) throws IOException {
    for (Path file : ours) {
      try (JarFile jar = new JarFile(file.toFile())) {
        if (!Version.of(jar).equals(Version.get())) {
          return fault(
              file + " is release " + Version.of(jar) + ", and this is " + Version.get(),
              ours.size() > 1 ? "remove that one, since Spark loads " + ours : INSTALL);
        }
      }
    }
    if (!ours.isEmpty()) {
      return sound(ours.get(0) + ", release " + Version.get());
    }
    if (jars.elsewhere().stream().anyMatch(entry -> entry.contains("freshstats"))) {
      return sound(
          "not checked", "Spark fetches it when it starts, so compare its release yourself");
    }
    if (!knowsHome) {
      return sound(
          "not checked", "spark.jars does not name it; give --spark-home or set SPARK_HOME");
    }
    return fault("freshstats.jar is neither among Spark's jars nor in spark.jars", INSTALL);
  }

  private Check extension() {
    try {
      defaults.checkNotHidden(EXTENSIONS);
    } catch (IOException hidden) {
      return fault(
          String.valueOf(hidden.getMessage()), "do that, and restart Spark's applications");
    }
    if (!defaults.list(EXTENSIONS).contains(EXTENSION)) {
      return fault(EXTENSION + " is not in " + EXTENSIONS + " of " + defaults.path, INSTALL);
    }
    String listed = "listed in " + defaults.path;
    return defaults.get("spark.freshstats.enabled").equalsIgnoreCase("false")
        ? sound(listed, "spark.freshstats.enabled is false, so it does nothing")
        : sound(listed);
  }
}
