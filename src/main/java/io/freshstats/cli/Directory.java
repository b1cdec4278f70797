package io.freshstats.cli;

import static java.util.Collections.singletonList;

import io.freshstats.files.CountMode;
import io.freshstats.files.Decoding;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Measures a directory that no catalog knows. */
final class Directory {
  private Directory() {}

  /**
   * The person who names it reads with their own rights and time, so no limit of the server's
   * holds.
   */
  static Measurement measure(Site site, Storage storage, Terminal terminal) throws IOException {
    Configuration configuration = site.configuration();
    String location = storage.location();
    try {
      Path path = new Path(location);
      if (!path.getFileSystem(configuration).exists(path)) {
        throw new CommandException(location + " does not exist; check the path");
      }
    } catch (IOException | IllegalArgumentException e) {
      throw unreadable(location, Failures.describe(e));
    }
    ScheduledExecutorService timer = Threads.timer("progress");
    try (Measurer measurer = Measurer.forCurrentUser(configuration)) {
      Future<?> unused =
          timer.scheduleAtFixedRate(
              () -> terminal.progress("read " + Quantities.size(measurer.metrics().bytesRead())),
              1,
              1,
              TimeUnit.SECONDS);
      List<StatsTarget> targets = singletonList(StatsTarget.of(storage));
      MeasureResult result =
          measurer
              .measureAndWait(
                  location, targets, CountMode.ALL_COUNTS, TableListing.NONE, Decoding.NONE)
              .get(0);
      if (result.skip().equals(Optional.of(Skip.PARTITIONS_ON_DISK))) {
        throw new CommandException(
            location + " holds partitions; name one, or add --option recursiveFileLookup=true");
      }
      return result.measurement().orElseThrow(() -> unreadable(location, result.problem()));
    } finally {
      timer.shutdownNow();
    }
  }

  private static CommandException unreadable(String location, String why) {
    return new CommandException(
        "cannot measure " + location + ": " + why + "; check the path and your access to it");
  }
}
