package io.freshstats.eventlog;

import static java.util.Collections.singletonList;

import io.freshstats.support.Failures;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;

/** The event log of one Spark application: a single file, or the parts of a rolling log. */
public final class EventLog {
  private static final String ROLLING_DIRECTORY = "eventlog_v2_";
  private static final Pattern PART = Pattern.compile("events_(\\d{1,9})_.*");

  /** The limit ends a cycle of links. Logs are seldom more than a few directories down. */
  private static final int MAX_DEPTH = 10;

  final FileSystem fileSystem;
  final Path path;
  final List<FileStatus> parts;

  private EventLog(FileSystem fileSystem, Path path, List<FileStatus> parts) {
    this.fileSystem = fileSystem;
    this.path = path;
    this.parts = parts;
  }

  /**
   * Finds the logs in a file, a directory or a glob. Any file may be a log until it has been read.
   *
   * @param location a URI, or else a path on the local disk
   * @throws FileNotFoundException if nothing is there
   */
  public static List<EventLog> find(
      String location, Configuration configuration, Omissions omissions) throws IOException {
    Path path =
        location.matches("(?s)[A-Za-z][A-Za-z0-9+.-]*:/.*")
            ? new Path(location)
            : new Path("file", null, new File(location).getAbsolutePath());
    FileSystem fileSystem = path.getFileSystem(configuration);
    if (fileSystem instanceof LocalFileSystem) {
      // A checksum file is out of date while Spark is still writing the log.
      fileSystem = ((LocalFileSystem) fileSystem).getRawFileSystem();
    }
    FileStatus[] matches =
        fileSystem.exists(path)
            ? new FileStatus[] {fileSystem.getFileStatus(path)}
            : fileSystem.globStatus(path);
    if (matches == null || matches.length == 0) {
      throw new FileNotFoundException("there is no such file or directory");
    }
    List<EventLog> logs = new ArrayList<>();
    for (FileStatus match : matches) {
      collect(fileSystem, match, 0, logs, omissions);
    }
    return logs;
  }

  private static void collect(
      FileSystem fileSystem,
      FileStatus entry,
      int depth,
      List<EventLog> logs,
      Omissions omissions) {
    Path path = entry.getPath();
    if (!entry.isDirectory()) {
      logs.add(new EventLog(fileSystem, path, singletonList(entry)));
      return;
    }
    if (depth > MAX_DEPTH) {
      omissions.add(path, "skipped, because it is over " + MAX_DEPTH + " directories down");
      return;
    }
    List<FileStatus> children;
    try {
      children = new ArrayList<>(Arrays.asList(fileSystem.listStatus(path)));
    } catch (IOException e) {
      omissions.add(path, "skipped, because it cannot be listed (" + Failures.describe(e) + ")");
      return;
    }
    children.removeIf(child -> child.getPath().getName().startsWith("."));
    children.sort(Comparator.comparing(FileStatus::getPath));
    if (path.getName().startsWith(ROLLING_DIRECTORY)) {
      logs.add(new EventLog(fileSystem, path, partsInOrder(path, children, omissions)));
    } else {
      children.forEach(child -> collect(fileSystem, child, depth + 1, logs, omissions));
    }
  }

  /** Picks the files of a rolling log. A compacted part takes the place of all before it. */
  private static List<FileStatus> partsInOrder(
      Path directory, List<FileStatus> files, Omissions omissions) {
    TreeMap<Integer, FileStatus> byNumber = new TreeMap<>();
    int first = 1;
    for (FileStatus file : files) {
      Matcher name = PART.matcher(file.getPath().getName());
      if (name.matches() && name.group().endsWith(".compact")) {
        int number = Integer.parseInt(name.group(1));
        byNumber.put(number, file);
        first = Math.max(first, number);
        omissions.add(file.getPath(), "Spark has compacted it, which drops the finished queries");
      } else if (name.matches()) {
        byNumber.putIfAbsent(Integer.parseInt(name.group(1)), file);
      }
    }
    List<FileStatus> parts = new ArrayList<>(byNumber.tailMap(first).values());
    if (parts.isEmpty() || byNumber.lastKey() - first >= parts.size()) {
      omissions.add(directory, "some parts of this rolling log are missing");
    }
    return parts;
  }

  /** The bytes of its files, as they are stored. */
  public long bytes() {
    return parts.stream().mapToLong(FileStatus::getLen).sum();
  }
}
