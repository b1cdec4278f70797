package io.freshstats.cli.install;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import io.freshstats.support.Failures;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** How the installers change files, and how they report that. */
final class InstalledFiles {
  /** An install or an undo, which returns whether it changed anything. */
  interface Change {
    boolean apply() throws IOException;
  }

  private InstalledFiles() {}

  /** Makes a change and prints how it ended. A failure ends the process with exit code 2. */
  static void applyAndReport(Change change, String whatToRestart) {
    try {
      System.out.println(
          change.apply()
              ? "Restart " + whatToRestart + " for this to take effect."
              : "Nothing to change.");
    } catch (IOException e) {
      System.err.println("install: " + (e instanceof FileSystemException ? e : e.getMessage()));
      System.exit(2);
    }
  }

  /**
   * Reads the arguments from an index on, each of which is KEY=VALUE. A key's last value counts.
   */
  static Map<String, String> settingsIn(String[] arguments, int first) throws IOException {
    Map<String, String> settings = new LinkedHashMap<>();
    for (String argument : Arrays.asList(arguments).subList(first, arguments.length)) {
      String[] parts = argument.split("=", 2);
      if (!parts[0].matches("[\\w.-]+") || !parts[1].matches("\\P{Cc}*")) {
        throw new IOException(
            "the setting " + Failures.oneLine(parts[0]) + " holds a character that is not allowed");
      }
      settings.put(parts[0], parts[1].trim());
    }
    return settings;
  }

  /** Copies the jar unless the same one is there, and returns whether it did. */
  static boolean copyJar(Path jar, Path installedJar) throws IOException {
    if (Files.exists(installedJar)
        && Arrays.equals(Files.readAllBytes(jar), Files.readAllBytes(installedJar))) {
      return false;
    }
    // A running server has the old file open, and must not see it change.
    Path partial = installedJar.resolveSibling(".freshstats.partial");
    Files.copy(jar, partial, REPLACE_EXISTING);
    makeReadableForAll(partial);
    Files.move(partial, installedJar, ATOMIC_MOVE);
    System.out.println("Copied the jar to " + installedJar);
    return true;
  }

  /** Opens a new file or directory to the users that servers run as, whatever the umask is. */
  static void makeReadableForAll(Path path) throws IOException {
    if (!path.toFile().setReadable(true, false)
        || (Files.isDirectory(path) && !path.toFile().setExecutable(true, false))) {
      throw new IOException("could not make " + path + " readable for other users");
    }
  }

  /** Deletes a file if it exists, and returns whether it did. */
  static boolean remove(Path file) throws IOException {
    boolean existed = Files.deleteIfExists(file);
    if (existed) {
      System.out.println("Removed " + file);
    }
    return existed;
  }

  /**
   * Gives a file new content after making a backup, and returns whether the content differs. It
   * writes in place, which keeps the file's owner, its permissions and any link to it.
   */
  static boolean rewrite(Path file, byte[] before, byte[] after) throws IOException {
    if (Arrays.equals(before, after)) {
      return false;
    }
    Path backup;
    int number = 0;
    do {
      backup = Paths.get(file + ".before-freshstats." + ++number);
    } while (Files.exists(backup));
    Files.copy(file, backup, COPY_ATTRIBUTES);
    Files.write(file, after);
    System.out.println("Changed " + file + "; the old file is " + backup);
    return true;
  }
}
