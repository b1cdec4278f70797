package io.freshstats.cli.install;

import com.google.common.base.Splitter;
import com.google.common.collect.Ordering;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** The jars that a Spark driver loads: those of its home, and those that its settings add. */
public final class SparkJars {
  private final Set<Path> local = new LinkedHashSet<>();
  private final List<String> elsewhere = new ArrayList<>();

  /** Takes the directory {@code jars} of Spark's home, if that home is known. */
  public SparkJars(Optional<Path> directory, SparkDefaults settings) throws IOException {
    for (String entry :
        Splitter.on(':').omitEmptyStrings().split(settings.get("spark.driver.extraClassPath"))) {
      addLocal(entry);
    }
    if (directory.isPresent()) {
      addMatches(directory.get(), "*.jar");
    }
    for (String entry : settings.list("spark.jars")) {
      String path = entry.replaceFirst("^(file|local):(//)?", "");
      if (path.matches("\\w[\\w+.-]*:.*")) {
        elsewhere.add(entry);
      } else {
        addLocal(path);
      }
    }
    elsewhere.addAll(settings.list("spark.jars.packages"));
  }

  /** Adds a file, or the files that a pattern in the last part of the path stands for. */
  private void addLocal(String entry) throws IOException {
    File file = new File(entry).getAbsoluteFile();
    if (file.isFile()) {
      local.add(file.toPath().toRealPath());
    } else if (file.getName().contains("*")) {
      addMatches(Paths.get(file.getParent()), file.getName());
    }
  }

  private void addMatches(Path directory, String pattern) throws IOException {
    if (!Files.isDirectory(directory)) {
      return;
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, pattern)) {
      for (Path file : Ordering.natural().sortedCopy(files)) {
        if (Files.isRegularFile(file)) {
          local.add(file.toRealPath());
        }
      }
    }
  }

  /** The jars on this host, by their real paths. */
  public Set<Path> local() {
    return Collections.unmodifiableSet(local);
  }

  /** The URLs and Maven coordinates of the jars that Spark fetches when it starts. */
  public List<String> elsewhere() {
    return Collections.unmodifiableList(elsewhere);
  }

  /** Those of the local jars that are a release of FreshStats. */
  public List<Path> ours() throws IOException {
    List<Path> ours = new ArrayList<>();
    for (Path file : local) {
      try (ZipFile jar = new ZipFile(file.toFile())) {
        if (Listener.EVENT.isIn(jar)) {
          ours.add(file);
        }
      } catch (ZipException notAJar) {
        // Java passes over such a file too.
      }
    }
    return ours;
  }
}
