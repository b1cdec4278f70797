package io.freshstats.cli.install;

import static io.freshstats.cli.install.SparkDefaults.STORE_URL;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.freshstats.support.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/** Puts the jar, the extension and settings into a Spark home, or takes them out. */
final class SparkInstaller {
  /** The first line of a file that we have created. An undo deletes a file that has no other. */
  private static final String HEADER = "# Created by FreshStats's deploy/install.\n";

  private final Path jars;
  private final Path installedJar;
  private final Path configuration;
  private final SparkDefaults defaults;

  SparkInstaller(Path home, Path configuration) throws IOException {
    jars = home.resolve("jars");
    if (!Files.isDirectory(jars)) {
      throw new IOException(
          jars + " is not a directory; name Spark's installation with --spark-home");
    }
    // PySpark from pip has no conf directory in its home, so that one may be missing.
    if (!Files.isDirectory(configuration) && !configuration.equals(home.resolve("conf"))) {
      throw new IOException(
          configuration + " is not a directory; check --spark-conf or SPARK_CONF_DIR");
    }
    this.configuration = configuration;
    installedJar = jars.resolve("freshstats.jar");
    defaults = SparkDefaults.read(configuration.resolve(SparkDefaults.FILE_NAME));
  }

  /**
   * Takes these arguments from the script: {@code install} or {@code undo}, the jar, Spark's home,
   * its configuration directory, and any settings as KEY=VALUE.
   */
  public static void main(String[] args) {
    InstalledFiles.applyAndReport(
        () -> {
          SparkInstaller installer = new SparkInstaller(Paths.get(args[2]), Paths.get(args[3]));
          return args[0].equals("undo")
              ? installer.undo()
              : installer.install(Paths.get(args[1]), InstalledFiles.settingsIn(args, 4));
        },
        "Spark's applications");
  }

  /**
   * Installs the jar and the settings, and returns whether anything changed. Nothing is written
   * until all has been checked, and the jar is copied before the file names the extension.
   */
  boolean install(Path jar, Map<String, String> settings) throws IOException {
    checkSettings(settings);
    checkNoOtherRelease(jar);
    boolean exists = Files.exists(defaults.path);
    SparkDefaults edited =
        (exists ? defaults : new SparkDefaults(defaults.path, HEADER)).withExtension();
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      edited = edited.with(setting.getKey(), setting.getValue());
    }
    boolean copied = InstalledFiles.copyJar(jar, installedJar);
    if (exists) {
      return save(edited) || copied;
    }
    create(edited);
    return true;
  }

  private static void checkSettings(Map<String, String> settings) throws IOException {
    String url = settings.getOrDefault(STORE_URL, "");
    if (!url.isEmpty() && !url.matches("jdbc:\\P{Cc}+")) {
      throw new IOException(
          "--store-url must be a JDBC URL, such as jdbc:postgresql://host:5432/freshstats");
    }
    String remedy =
        " holds a password, which every user of Spark could read; keep it in a credential provider"
            + " (see docs/operations.md)";
    if (!Failures.withoutPasswords(url).equals(url)) {
      throw new IOException("--store-url" + remedy);
    }
    if (settings.containsKey("spark.freshstats.store.password")) {
      throw new IOException("--set" + remedy);
    }
    if (settings.containsKey(SparkDefaults.EXTENSIONS)) {
      throw new IOException(
          "leave out " + SparkDefaults.EXTENSIONS + ", to which the install appends by itself");
    }
  }

  /** Fails if Spark loads another build of FreshStats, whose classes would mix with this one's. */
  private void checkNoOtherRelease(Path jar) throws IOException {
    for (Path other : new SparkJars(Optional.of(jars), defaults).ours()) {
      boolean isReplaced = Files.exists(installedJar) && Files.isSameFile(other, installedJar);
      if (!isReplaced && !Arrays.equals(Files.readAllBytes(other), Files.readAllBytes(jar))) {
        throw new IOException(
            String.format(
                "Spark also loads %s, which is another FreshStats; take it out of %s or %s",
                other, jars, defaults.path));
      }
    }
  }

  /** Removes our settings and then the jar, and returns whether anything changed. */
  boolean undo() throws IOException {
    SparkDefaults edited = defaults;
    for (String key : defaults.settings().keySet()) {
      if (!key.equals(SparkDefaults.EXTENSIONS)) {
        edited = edited.withoutOwnLines(key);
      }
    }
    edited = edited.withoutExtension();
    boolean changed;
    if (Arrays.equals(edited.bytes(), HEADER.getBytes(ISO_8859_1))) {
      changed = InstalledFiles.remove(defaults.path.toRealPath());
    } else {
      changed = save(edited);
    }
    return InstalledFiles.remove(installedJar) || changed;
  }

  private boolean save(SparkDefaults edited) throws IOException {
    return InstalledFiles.rewrite(defaults.path, defaults.bytes(), edited.bytes());
  }

  private void create(SparkDefaults file) throws IOException {
    if (!Files.isDirectory(configuration)) {
      InstalledFiles.makeReadableForAll(Files.createDirectory(configuration));
    }
    InstalledFiles.makeReadableForAll(Files.write(file.path, file.bytes()));
    System.out.println("Created " + file.path);
  }
}
