package io.freshstats.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The classpaths of deploy/runtimes/pom.xml, fetched through Maven when first asked for. */
public final class Runtimes {
  /** The checkout. */
  public static final Path PROJECT = Path.of(System.getProperty("basedir", "")).toAbsolutePath();

  public static final Path TARGET = PROJECT.resolve("target");

  /** The jar under test. Naming an earlier one shows that a fault's test fails there. */
  public static final Path PACKAGED_JAR =
      TARGET.resolve(System.getProperty("freshstats.test.jar", "freshstats.jar"));

  private static final Path POM = PROJECT.resolve("deploy/runtimes/pom.xml");

  /** The commits of the releases 0.1.0 and 0.2.0. */
  public static final String FIRST_RELEASE = "5779667";

  public static final String LAST_RELEASE = "9909c89";

  private Runtimes() {}

  public static synchronized String classpath(String profile) {
    Path file = TARGET.resolve("runtimes/" + profile + ".classpath");
    try (FileChannel lock = lock()) {
      if (!Files.exists(file) || file.toFile().lastModified() < POM.toFile().lastModified()) {
        Files.deleteIfExists(file);
        Child.run(
            maven(POM, "-P", profile, "dependency:build-classpath", "-Dmdep.outputFile=" + file),
            file.resolveSibling(profile + ".log"));
      }
      return Files.readString(file).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Fills a new directory with links to a profile's jars, as in an installation. */
  public static Path link(String profile, Path directory) throws IOException {
    Files.createDirectories(directory);
    for (String jar : classpath(profile).split(":", -1)) {
      Path target = Path.of(jar);
      Files.createSymbolicLink(directory.resolve(target.getFileName()), target);
    }
    return directory;
  }

  /** The standalone metastore 4.0.1 as Apache ships it, unpacked. Tests must not change it. */
  public static synchronized Path distribution() {
    Path parent = TARGET.resolve("runtimes");
    Path home = parent.resolve("apache-hive-metastore-4.0.1-bin");
    String archive = classpath("metastore-distribution");
    try (FileChannel lock = lock()) {
      if (!Files.exists(home)) {
        Child.run(
            new ProcessBuilder("tar", "xzf", archive, "-C", parent.toString()),
            parent.resolve("tar.log"));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return home;
  }

  /** The jar of a release, built from this checkout's history. */
  public static synchronized Path releasedJar(String commit) {
    Path home = TARGET.resolve("runtimes/release-" + commit);
    Path jar = home.resolve("target/freshstats.jar");
    String git = Needs.program("git").toString();
    try (FileChannel lock = lock()) {
      if (!Files.exists(jar)) {
        Path log = Files.createDirectories(home).resolve("build.log");
        String sources = home.resolve("sources.tar").toString();
        ProcessBuilder export =
            new ProcessBuilder(git, "-C", PROJECT.toString(), "archive", "-o", sources, commit);
        try (Child child = Child.start(export, log)) {
          Needs.present(
              Optional.of(child.awaitExit()).filter(status -> status == 0),
              "the commit " + commit + " in the checkout's history");
        }
        Child.run(new ProcessBuilder("tar", "xf", sources, "-C", home.toString()), log);
        Child.run(
            maven(
                home.resolve("pom.xml"), "-Dmaven.test.skip", "-Dassembly.skipAssembly", "package"),
            log);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return jar;
  }

  /** Tests run in two JVMs, and Maven's repository takes one writer at a time. */
  private static FileChannel lock() throws IOException {
    Path file = Files.createDirectories(TARGET.resolve("runtimes")).resolve("lock");
    FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    channel.lock();
    return channel;
  }

  private static ProcessBuilder maven(Path pom, String... arguments) {
    String home = System.getProperty("maven.home");
    List<String> command = new ArrayList<>(List.of(home == null ? "mvn" : home + "/bin/mvn"));
    command.addAll(List.of("-B", "-q", "-f", pom.toString()));
    command.addAll(List.of(arguments));
    String repository = System.getProperty("maven.repo.local");
    if (repository != null) {
      command.add("-Dmaven.repo.local=" + repository);
    }
    return new ProcessBuilder(command);
  }
}
