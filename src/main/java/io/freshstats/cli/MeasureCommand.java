package io.freshstats.cli;

import static java.util.Collections.singletonList;

import io.freshstats.files.CountMode;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.ReadOptions;
import io.freshstats.files.TableListing;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import java.io.IOException;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "measure",
    description = "Prints the size, files and rows of a directory. It needs no metastore.",
    footer = {
      "  freshstats measure s3a://lake/orders/dt=2024-01-01 --format parquet",
      "  freshstats measure ./export --format csv --option header=true multiLine=true",
      "  freshstats measure ./logs --format textfile --option skip.header.line.count=1"
    })
final class MeasureCommand implements Callable<Integer> {
  @Parameters(paramLabel = "PATH", description = "A directory or file: a local path, or a URI.")
  String path = "";

  @Option(
      names = "--format",
      required = true,
      paramLabel = "FORMAT",
      completionCandidates = FormatNames.class,
      description = {
        "Spark's sources: parquet, orc, avro, csv, json, text. Hive's formats: textfile, jsonfile,"
            + " opencsv, sequencefile, rcfile, hive-parquet, hive-orc, hive-avro."
      })
  String format = "";

  @Option(
      names = "--option",
      paramLabel = "KEY=VALUE",
      arity = "1..*",
      parameterConsumer = Pairs.class,
      description = "An option of the Spark source, or a property of the Hive table.")
  List<String> readOptions = new ArrayList<>();

  @Mixin final SiteOptions site = new SiteOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() throws IOException {
    Map<String, String> options = new HashMap<>();
    for (String option : readOptions) {
      int equals = option.indexOf('=');
      if (equals < 1) {
        throw new CommandException("'" + option + "' is no option; write it as KEY=VALUE");
      }
      options.put(option.substring(0, equals), option.substring(equals + 1));
    }
    String location =
        path.matches("(?s)[A-Za-z][A-Za-z0-9+.-]*:/.*")
            ? path
            : "file:" + Paths.get(path).toAbsolutePath().normalize();
    Measurement measured = measure(FormatNames.storage(format, location, options));

    BasicStats stats = BasicStats.of(measured);
    Optional<String> noCount = Optional.of(measured.rows().reason()).filter(why -> !why.isEmpty());
    terminal.row("Size", Quantities.exactSize(stats.size));
    terminal.row("Files", Quantities.number(stats.files));
    terminal.row("Rows", noCount.map("unknown: "::concat).orElse(Quantities.number(stats.rows)));
    terminal.endTable();
    terminal.result(stats.toJson().put("noCountBecause", noCount).put("location", location));
    return noCount.isPresent() ? ExitCode.STALE : ExitCode.DONE;
  }

  /**
   * The person who names it reads with their own rights and time, so no limit of the server's
   * holds.
   */
  private Measurement measure(Storage storage) throws IOException {
    Configuration configuration = new Site(site).configuration();
    String location = storage.location();
    try {
      Path directory = new Path(location);
      if (!directory.getFileSystem(configuration).exists(directory)) {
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
                  location, targets, CountMode.ALL_COUNTS, TableListing.NONE, ReadOptions.NONE)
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
