package io.freshstats.cli.install;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.freshstats.settings.SettingException;
import io.freshstats.settings.Settings;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/**
 * Puts the jar, the listeners' lines and settings into a metastore's installation, or takes them
 * out.
 */
final class Installer {
  /** The configuration files, of which an earlier one overrides a later one. */
  private static final List<String> SITE_FILES =
      Arrays.asList("metastore-site.xml", "hivemetastore-site.xml", "hive-site.xml");

  /** The file and key that hold a list of listeners, or that will hold it. */
  private static final class Place {
    final SiteFile site;
    final String key;

    Place(SiteFile site, String key) {
      this.site = site;
      this.key = key;
    }
  }

  private final Path libraries;
  private final Path installedJar;
  private final List<SiteFile> sites = new ArrayList<>();
  private final boolean siteWasNamed;

  /** Files that are not ours to change, but that the metastore reads too. */
  private final List<SiteFile> neighbours = new ArrayList<>();

  Installer(Path libraries, Path configuration) throws IOException {
    if (!Files.isDirectory(libraries)) {
      throw new IOException(libraries + " is not a directory; name the metastore's with --lib");
    }
    this.libraries = libraries;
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
    readNeighbours();
  }

  private void readNeighbours() throws IOException {
    Set<Path> seen = new HashSet<>();
    Deque<Path> unread = new ArrayDeque<>();
    for (SiteFile site : sites) {
      seen.add(site.path.toRealPath());
      SITE_FILES.forEach(name -> unread.add(site.path.resolveSibling(name)));
      unread.addAll(site.includedFiles());
    }
    while (!unread.isEmpty()) {
      Path file = unread.remove();
      if (Files.isRegularFile(file) && seen.add(file.toRealPath())) {
        SiteFile neighbour = SiteFile.read(file);
        neighbours.add(neighbour);
        unread.addAll(neighbour.includedFiles());
      }
    }
  }

  /**
   * Takes these arguments, which the script has checked: {@code install} or {@code undo}, the jar,
   * the library directory, the configuration file or directory, and any settings as KEY=VALUE.
   */
  public static void main(String[] args) {
    InstalledFiles.applyAndReport(
        () -> {
          Installer installer = new Installer(Paths.get(args[2]), Paths.get(args[3]));
          return args[0].equals("undo")
              ? installer.undo()
              : installer.install(Paths.get(args[1]), InstalledFiles.settingsIn(args, 4));
        },
        "the metastore");
  }

  /**
   * Installs the jar and the listeners, and returns whether anything changed. The jar is copied
   * before the files name it, because a listed listener that is missing stops the metastore.
   */
  boolean install(Path jar, Map<String, String> settings) throws IOException {
    checkSettings(settings);
    checkNoOlderJar();
    List<SiteFile> edited = new ArrayList<>(sites);
    for (Listener listener : Listener.values()) {
      Place place = placeOf(listener);
      int index = sites.indexOf(place.site);
      if (index >= 0) {
        edited.set(index, edited.get(index).with(listener, place.key));
      } else if (!listener.isInPlace(place.site.classes(place.key))) {
        throw new IOException(
            String.format(
                "%s sets %s; add %s at the end there, and run this again",
                place.site.path, place.key, listener.className));
      }
    }
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      int index = indexOfFileFor(setting.getKey());
      edited.set(index, edited.get(index).withSetting(setting.getKey(), setting.getValue()));
    }
    boolean copied = InstalledFiles.copyJar(jar, installedJar);
    return save(edited) || copied;
  }

  /** Refuses what would leave the listener idle after the restart, or would mean nothing to it. */
  private static void checkSettings(Map<String, String> settings) throws IOException {
    try {
      Set<String> unknown = Sets.difference(settings.keySet(), new Settings(settings).keys());
      if (!unknown.isEmpty()) {
        throw new IOException(
            "there is no setting " + String.join(" or ", unknown) + "; see docs/settings.md");
      }
    } catch (SettingException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Finds the file whose value of a setting counts, or else the file that lists the listener. */
  private int indexOfFileFor(String key) throws IOException {
    for (SiteFile neighbour : neighbours) {
      if (neighbour.sets(key)) {
        throw new IOException(neighbour.path + " sets " + key + "; change it there");
      }
    }
    int index = Iterables.indexOf(sites, site -> site.sets(key));
    return index >= 0 ? index : Math.max(0, sites.indexOf(placeOf(Listener.EVENT).site));
  }

  /**
   * Finds the listener list that the metastore really uses, or a place for a new one. An entry
   * anywhere else would override that list, or be overridden by it.
   */
  private Place placeOf(Listener listener) throws IOException {
    Optional<Place> set = find(listener, Iterables.concat(sites, neighbours), SiteFile::sets);
    if (set.isPresent()) {
      return set.get();
    }
    if (!siteWasNamed && sites.stream().anyMatch(SiteFile::includesOtherFiles)) {
      throw new IOException(
          "the configuration includes other files, which may list listeners;"
              + " name the file to change with --conf");
    }
    return find(listener, sites, SiteFile::defines)
        .orElseGet(() -> new Place(sites.get(0), listener.hiveKey));
  }

  private static Optional<Place> find(
      Listener listener, Iterable<SiteFile> files, BiPredicate<SiteFile, String> test) {
    for (String key : listener.keys()) {
      for (SiteFile site : files) {
        if (test.test(site, key)) {
          return Optional.of(new Place(site, key));
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Fails if the directory holds a FreshStats jar from before the pre-event listener. That jar's
   * classes could hide ours, and the pre-event listener would fail to link with them.
   */
  private void checkNoOlderJar() throws IOException {
    try (DirectoryStream<Path> jars = Files.newDirectoryStream(libraries, "*.jar")) {
      for (Path jar : jars) {
        if (!jar.equals(installedJar) && Files.isRegularFile(jar) && isOlderRelease(jar)) {
          throw new IOException(
              jar + " is an older FreshStats, beside which the metastore may not start; remove it");
        }
      }
    }
  }

  private static boolean isOlderRelease(Path file) throws IOException {
    try (ZipFile jar = new ZipFile(file.toFile())) {
      return Listener.EVENT.isIn(jar) && !Listener.PRE_EVENT.isIn(jar);
    } catch (ZipException notAJar) {
      return false;
    }
  }

  /**
   * Removes the listeners, the settings that an install added, and then the jar. Returns whether
   * anything changed. The settings and the jar stay if a file that we do not edit still names a
   * listener.
   */
  boolean undo() throws IOException {
    List<SiteFile> edited = new ArrayList<>(sites);
    for (Listener listener : Listener.values()) {
      for (String key : listener.keys()) {
        for (int i = 0; i < edited.size(); i++) {
          edited.set(i, edited.get(i).without(listener, key));
        }
      }
    }
    Optional<String> stillListed = whereStillListed(Iterables.concat(edited, neighbours));
    if (stillListed.isPresent()) {
      save(edited);
      throw new IOException(
          stillListed.get() + ", so the jar stays; take it out there, and run this again");
    }
    for (int i = 0; i < edited.size(); i++) {
      edited.set(i, edited.get(i).withoutOwnSettings());
    }
    boolean changed = save(edited);
    return InstalledFiles.remove(installedJar) || changed;
  }

  private static Optional<String> whereStillListed(Iterable<SiteFile> files) {
    for (Listener listener : Listener.values()) {
      Optional<Place> place =
          find(listener, files, (site, key) -> site.classes(key).contains(listener.className));
      if (place.isPresent()) {
        return Optional.of(place.get().site.path + " still names " + listener.className);
      }
    }
    return Optional.empty();
  }

  private boolean save(List<SiteFile> edited) throws IOException {
    boolean changed = false;
    for (int i = 0; i < sites.size(); i++) {
      SiteFile site = sites.get(i);
      changed |= InstalledFiles.rewrite(site.path, site.bytes(), edited.get(i).bytes());
    }
    return changed;
  }
}
