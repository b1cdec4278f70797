package io.freshstats.cli.install;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Puts the jar and the listener's line into a metastore's installation, or takes them out. */
final class Installer {
  /** In the order in which one overrides the next. */
  private static final List<String> SITE_FILES =
      Arrays.asList("metastore-site.xml", "hivemetastore-site.xml", "hive-site.xml");

  private static final List<String> KEYS =
      Arrays.asList("metastore.event.listeners", SiteFile.HIVE_KEY);

  private final Path installedJar;
  private final List<SiteFile> sites = new ArrayList<>();
  private final boolean siteWasNamed;

  private Installer(Path libraries, Path configuration) throws IOException {
    if (!Files.isDirectory(libraries)) {
      throw new IOException(libraries + " is not a directory; name the metastore's with --lib");
    }
    installedJar = libraries.resolve("freshstats.jar");
    siteWasNamed = Files.isRegularFile(configuration);
    if (siteWasNamed) {
      sites.add(SiteFile.read(configuration));
    }
    for (String name : SITE_FILES) {
      if (Files.exists(configuration.resolve(name))) {
        sites.add(SiteFile.read(configuration.resolve(name)));
      }
    }
    if (sites.isEmpty()) {
      throw new IOException(
          configuration + " holds none of " + SITE_FILES + "; name the metastore's with --conf");
    }
  }

  /** The arguments, checked by the script: install or undo, the jar, and the two places. */
  public static void main(String[] args) {
    try {
      Installer installer = new Installer(Paths.get(args[2]), Paths.get(args[3]));
      boolean changed =
          args[0].equals("undo") ? installer.undo() : installer.install(Paths.get(args[1]));
      System.out.println(
          changed ? "Restart the metastore for this to take effect." : "Nothing to change.");
    } catch (IOException e) {
      System.err.println("install: " + (e instanceof FileSystemException ? e : e.getMessage()));
      System.exit(2);
    }
  }

  /**
   * The jar goes in first and out last: a listener that is named and missing stops the metastore.
   */
  private boolean install(Path jar) throws IOException {
    String key =
        KEYS.stream()
            .filter(spelling -> sites.stream().anyMatch(each -> each.defines(spelling)))
            .findFirst()
            .orElse(SiteFile.HIVE_KEY);
    SiteFile site =
        sites.stream().filter(each -> each.defines(key)).findFirst().orElse(sites.get(0));
    if (!site.defines(key)
        && !siteWasNamed
        && sites.stream().anyMatch(SiteFile::includesOtherFiles)) {
      throw new IOException(
          "the configuration includes other files, which may list listeners;"
              + " name the file to change with --conf");
    }
    SiteFile edited = site.withListener(key);
    boolean copied = copyJar(jar);
    return save(site, edited) || copied;
  }

  private boolean undo() throws IOException {
    boolean changed = false;
    for (SiteFile site : sites) {
      SiteFile edited = site;
      for (String key : KEYS) {
        edited = edited.withoutListener(key);
      }
      changed |= save(site, edited);
    }
    if (Files.deleteIfExists(installedJar)) {
      System.out.println("Removed " + installedJar);
      changed = true;
    }
    return changed;
  }

  private boolean copyJar(Path jar) throws IOException {
    if (Files.exists(installedJar)
        && Arrays.equals(Files.readAllBytes(jar), Files.readAllBytes(installedJar))) {
      return false;
    }
    // A running metastore has the old file open, and must not see it change.
    Path partial = installedJar.resolveSibling(".freshstats.partial");
    Files.copy(jar, partial, REPLACE_EXISTING);
    if (!partial.toFile().setReadable(true, false)) {
      throw new IOException("could not make " + partial + " readable for the metastore's user");
    }
    Files.move(partial, installedJar, ATOMIC_MOVE);
    System.out.println("Copied the jar to " + installedJar);
    return true;
  }

  /** Writes in place, which keeps the file's owner, its permissions and any link to it. */
  private static boolean save(SiteFile before, SiteFile after) throws IOException {
    if (Arrays.equals(before.bytes(), after.bytes())) {
      return false;
    }
    Path backup;
    int number = 0;
    do {
      backup = Paths.get(before.path + ".before-freshstats." + ++number);
    } while (Files.exists(backup));
    Files.copy(before.path, backup, COPY_ATTRIBUTES);
    Files.write(before.path, after.bytes());
    System.out.println("Changed the listeners in " + before.path + "; the old file is " + backup);
    return true;
  }
}
