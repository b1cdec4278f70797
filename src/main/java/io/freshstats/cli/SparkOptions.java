package io.freshstats.cli;

import com.google.common.base.Strings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which Spark installation is meant. */
final class SparkOptions {
  @Option(
      names = "--spark-home",
      paramLabel = "DIR",
      description =
          "Checks this Spark and its store, and not a metastore's files. By default, SPARK_HOME.")
  @Nullable Path home;

  @Option(
      names = "--spark-conf",
      paramLabel = "DIR",
      description =
          "Where its spark-defaults.conf is. By default, SPARK_CONF_DIR or conf in its home.")
  @Nullable Path configuration;

  /** Whether the command line names a Spark, as opposed to the environment. */
  boolean areGiven() {
    return home != null || configuration != null;
  }

  /** Ends the command if an option names a directory that is not there. */
  void check() {
    if (home != null && !Files.isDirectory(home.resolve("jars"))) {
      throw new CommandException(home + " has no directory jars; check --spark-home");
    }
    if (configuration != null && !Files.isDirectory(configuration)) {
      throw new CommandException(configuration + " is not a directory; check --spark-conf");
    }
  }

  /** The directory of the jars that Spark always loads, if its home is known. */
  Optional<Path> jars() {
    return home().map(directory -> directory.resolve("jars"));
  }

  /** The directory that Spark reads its configuration from, if any Spark is known. */
  Optional<Path> configuration() {
    Optional<Path> named = optionOr(configuration, "SPARK_CONF_DIR");
    return named.isPresent() ? named : home().map(directory -> directory.resolve("conf"));
  }

  private Optional<Path> home() {
    return optionOr(home, "SPARK_HOME");
  }

  /** Whether the launcher has taken this entry of the classpath from the jars of SPARK_HOME. */
  static boolean isAmongSparksJars(String entry) {
    return optionOr(null, "SPARK_HOME")
        .filter(directory -> directory.resolve("jars").equals(Paths.get(entry).getParent()))
        .isPresent();
  }

  private static Optional<Path> optionOr(@Nullable Path option, String variable) {
    if (option != null) {
      return Optional.of(option);
    }
    return Optional.ofNullable(Strings.emptyToNull(System.getenv(variable))).map(Paths::get);
  }
}
