package io.freshstats.testing;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/**
 * Halves the start of the JVMs that the tests start most often, with the JVM's class data sharing.
 * The first JVM on some jars lists the classes that it loads. A later caller makes an archive of
 * those classes, which every further JVM maps into its memory.
 */
final class ClassArchives {
  /** A list that has not grown for this long is taken to be complete. */
  private static final long QUIET_MILLIS = 15_000;

  private ClassArchives() {}

  /**
   * Returns the options for a JVM of version 11 or later whose class path starts with these jars.
   */
  static List<String> options(Path java, String jars) throws IOException {
    if (!Child.SHORT_LIVED) {
      return List.of();
    }
    Path directory =
        Files.createDirectories(
            Runtimes.TARGET.resolve(
                "runtimes/classes-" + Integer.toHexString((java + jars).hashCode())));
    Path list = directory.resolve("classes.txt");
    Path archive = directory.resolve("classes.jsa");
    if (claim(list)) {
      return List.of("-XX:DumpLoadedClassList=" + list, "-Xlog:disable");
    }
    boolean isListed = list.toFile().lastModified() < System.currentTimeMillis() - QUIET_MILLIS;
    if (isListed && claim(directory.resolve("dump.log"))) {
      dump(java, jars, list, archive);
    }
    return Files.exists(archive)
        ? List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:disable")
        : List.of();
  }

  /**
   * Creates a file, and returns false if it exists. Tests run in two JVMs, and only one does each
   * step.
   */
  private static boolean claim(Path file) throws IOException {
    try {
      Files.createFile(file);
      return true;
    } catch (FileAlreadyExistsException taken) {
      return false;
    }
  }

  private static void dump(Path java, String jars, Path list, Path archive) throws IOException {
    // A JVM that was killed leaves half a line. Lines that start with @ describe lambdas, and are
    // slow to dump.
    List<String> lines = Files.readAllLines(list);
    Path classes =
        Files.write(
            list.resolveSibling("whole-lines.txt"),
            lines.stream()
                .limit(Math.max(0, lines.size() - 1))
                .filter(line -> !line.startsWith("@"))
                .toList());
    Path unfinished = archive.resolveSibling("unfinished.jsa");
    ProcessBuilder dump =
        new ProcessBuilder(
            java.toString(),
            "-Xshare:dump",
            "-XX:SharedClassListFile=" + classes,
            "-XX:SharedArchiveFile=" + unfinished);
    dump.environment().put("CLASSPATH", jars);
    try (Child child = Child.start(dump, list.resolveSibling("dump.log"))) {
      // Without the archive the tests are only slower.
      if (child.awaitExit() == 0) {
        Files.move(unfinished, archive, StandardCopyOption.ATOMIC_MOVE);
      }
    }
  }
}
