package io.freshstats.files;

import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Tables.stored;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.settings.Settings;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import io.freshstats.testing.Client;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.RemoteIterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Directories that move while they are listed, and file systems that list in unusual ways. */
class ListerTest {
  private static final int ENTRIES = 100;

  /** More questions than Hadoop asks about a directory in two listings. */
  private static final int QUESTIONS = 12;

  @TempDir File directory;

  private final FileMetrics metrics = new FileMetrics();
  private final Semaphore entries = new Semaphore(ENTRIES);

  @Test
  void aDirectoryMayGoAndComeBackBetweenAnyTwoOfHadoopsQuestions() throws IOException {
    Set<Long> sizes = new HashSet<>();
    for (int goes = 0; goes <= QUESTIONS; goes++) {
      for (int returns = goes; returns <= QUESTIONS; returns++) {
        File table = new File(directory, goes + "-" + returns);
        writeRows(table.toPath().resolve("a"), 3);
        sizes.add(size(new MovingFileSystem(table, goes, returns), "file:" + table));
      }
    }
    assertThat(sizes).containsExactlyInAnyOrder(0L, 30L);
  }

  @Test
  void aDirectoryThatStaysDeniedIsAFailure() {
    FileSystem denying =
        new RawLocalFileSystem() {
          @Override
          public FileStatus[] listStatus(Path path) throws IOException {
            throw new AccessDeniedException(path.toString());
          }
        };
    assertThatThrownBy(() -> size(denying, "file:" + directory))
        .isInstanceOf(AccessDeniedException.class)
        .hasMessageContaining(directory.toString());
  }

  @Test
  void hadoop2AnswersNullForALocalDirectoryThatHasJustGone() throws IOException {
    FileSystem hadoop2 =
        new RawLocalFileSystem() {
          @Override
          public FileStatus[] listStatus(Path path) throws IOException {
            return pathToFile(path).delete() ? null : super.listStatus(path);
          }
        };
    assertThat(size(hadoop2, "file:" + directory)).isZero();
  }

  @Test
  void aRemoteListingThatLosesItsDirectoryBetweenPagesStartsAfresh() throws IOException {
    assertThat(size(failingAfterOneFile(new FileNotFoundException("gone")), "hdfs://nn/t"))
        .isEqualTo(20);
    assertThat(entries.availablePermits()).isEqualTo(ENTRIES - 2);
  }

  @Test
  void aRemoteOutageIsNotAskedTwice() {
    assertThatThrownBy(() -> size(failingAfterOneFile(new IOException("down")), "hdfs://nn/t"))
        .hasMessage("down");
    assertThat(metrics.listings()).isEqualTo(1);
  }

  @Test
  void aMountPointOfViewFsIsListedAsTheDirectoryThatIsMountedThere() throws IOException {
    writeRows(directory.toPath().resolve("mounted/a"), 3);
    Configuration configuration = new Configuration();
    configuration.set("fs.viewfs.mounttable.lake.link./t/2024", "file:" + directory + "/mounted");
    configuration.set("hive.freshstats.schemes", "viewfs");
    configuration.setBoolean("fs.viewfs.impl.disable.cache", true);
    assertThat(sizeThroughMeasurer(configuration, "viewfs://lake/t")).isEqualTo(30);
  }

  /**
   * A local directory as an observer NameNode shows it: empty until the client has called msync.
   */
  public static final class Observer extends RawLocalFileSystem {
    private volatile boolean caughtUp;

    @Override
    public URI getUri() {
      return URI.create("hdfs://ns");
    }

    @Override
    public void msync() {
      caughtUp = true;
    }

    @Override
    public FileStatus[] listStatus(Path path) {
      FileStatus file = new FileStatus(10, false, 1, 0, 1, new Path(path, "a"));
      return caughtUp ? new FileStatus[] {file} : new FileStatus[0];
    }
  }

  @Test
  void aListingThroughAnObserverNameNodeShowsTheLatestWrites() {
    Configuration configuration = new Configuration();
    configuration.set("fs.hdfs.impl", Observer.class.getName());
    configuration.setBoolean("fs.hdfs.impl.disable.cache", true);
    configuration.set(
        "dfs.client.failover.proxy.provider.ns",
        "org.apache.hadoop.hdfs.server.namenode.ha.ObserverReadProxyProvider");
    assertThat(sizeThroughMeasurer(configuration, "hdfs://ns/t")).isEqualTo(10);
  }

  @Test
  void abfsIsListedWithoutTheIteratorThatWouldBlockAThreadIfItWereAbandoned() throws IOException {
    FileSystem abfs =
        new RawLocalFileSystem() {
          @Override
          public RemoteIterator<FileStatus> listStatusIterator(Path path) {
            throw new AssertionError("the iterator was used");
          }

          @Override
          public FileStatus[] listStatus(Path path) {
            return new FileStatus[] {new FileStatus(10, false, 1, 0, 1, new Path(path, "a"))};
          }
        };
    assertThat(size(abfs, "abfss://box@account/t")).isEqualTo(10);
  }

  private static long sizeThroughMeasurer(Configuration configuration, String location) {
    StatsTarget table = stored(Client.textTable("t", location)).target();
    try (Measurer measurer = new Measurer(new Settings(configuration), configuration)) {
      MeasureResult result =
          measurer
              .measure("t", List.of(table), CountMode.SIZES_ONLY, TableListing.NONE)
              .join()
              .get(0);
      return result.measurement().orElseThrow(() -> new AssertionError(result.problem())).size();
    }
  }

  private long size(FileSystem fileSystem, String location) throws IOException {
    Configuration configuration = new Configuration(false);
    fileSystem.initialize(URI.create("file:///"), configuration);
    FileSelection selection = new FileSelection(Storage.spark(location, "text", Map.of()));
    LocationPolicy policy = new LocationPolicy(configuration);
    return new Lister(fileSystem, new Path(location), policy, metrics, () -> {})
        .list(selection, new Allowance(entries))
        .uncounted(0)
        .size();
  }

  /** Two files of 10 bytes, of which the first listing yields only one before it fails. */
  private static FileSystem failingAfterOneFile(IOException failure) {
    Queue<IOException> failures = new ArrayDeque<>(List.of(failure));
    return new RawLocalFileSystem() {
      @Override
      public RemoteIterator<FileStatus> listStatusIterator(Path path) {
        Queue<String> names = new ArrayDeque<>(List.of("a", "b"));
        return new RemoteIterator<>() {
          @Override
          public boolean hasNext() throws IOException {
            if (names.size() == 1 && !failures.isEmpty()) {
              throw failures.remove();
            }
            return !names.isEmpty();
          }

          @Override
          public FileStatus next() {
            return new FileStatus(10, false, 1, 0, 1, new Path(path, names.remove()));
          }
        };
      }
    };
  }

  /** Hadoop's own local file system, over a directory that moves after the nth answer about it. */
  private static final class MovingFileSystem extends RawLocalFileSystem {
    private final File home;
    private final int goes;
    private final int returns;
    private int answers;

    MovingFileSystem(File home, int goes, int returns) {
      this.home = home;
      this.goes = goes;
      this.returns = returns;
      move();
    }

    private <T> T answer(T answer) {
      answers++;
      move();
      return answer;
    }

    private void move() {
      File away = new File(home + ".away");
      if (answers == goes) {
        assertThat(home.renameTo(away)).isTrue();
      }
      if (answers == returns) {
        assertThat(away.renameTo(home)).isTrue();
      }
    }

    @Override
    public File pathToFile(Path path) {
      File file = super.pathToFile(path);
      return !file.equals(home)
          ? file
          : new File(file.getPath()) {
            @Override
            public boolean exists() {
              return answer(super.exists());
            }

            @Override
            public boolean isDirectory() {
              return answer(super.isDirectory());
            }

            @Override
            public boolean canRead() {
              return answer(super.canRead());
            }

            @Override
            public String[] list() {
              return answer(super.list());
            }
          };
    }
  }
}
