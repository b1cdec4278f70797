package io.freshstats.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/** Local files, written and measured with the JDK alone so that they can check the product. */
public final class Directories {
  private Directories() {}

  public static List<Path> children(Path directory) {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> children = Files.list(directory)) {
      return children.sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The files under a directory, without those that Hive and Spark take for hidden. */
  public static List<Path> dataFiles(Path directory) {
    return children(directory).stream()
        .filter(child -> !child.getFileName().toString().matches("[._].*"))
        .flatMap(child -> Files.isDirectory(child) ? dataFiles(child).stream() : Stream.of(child))
        .toList();
  }

  public static long bytes(Path directory) {
    return dataFiles(directory).stream().mapToLong(file -> file.toFile().length()).sum();
  }

  /** Makes a file appear whole, as committers do. */
  public static Path write(Path file, String content) {
    try {
      Files.createDirectories(file.getParent());
      Path hidden = Files.writeString(file.resolveSibling("." + file.getFileName()), content);
      return Files.move(hidden, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes a text file of ten bytes a row. */
  public static Path writeRows(Path file, int rows) {
    return write(file, "some text\n".repeat(rows));
  }

  /** Writes a gzip file that holds a text so many times. */
  public static Path writeGzip(Path file, String text, int times) throws IOException {
    Files.createDirectories(file.getParent());
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      for (int i = 0; i < times; i++) {
        out.write(text.getBytes(UTF_8));
      }
    }
    return file;
  }

  public static void delete(Path root) {
    if (!Files.exists(root)) {
      return;
    }
    try (Stream<Path> tree = Files.walk(root)) {
      for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(path);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
