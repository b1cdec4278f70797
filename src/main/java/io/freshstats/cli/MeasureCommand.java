package io.freshstats.cli;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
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
    Storage storage = FormatNames.storage(format, location, options);
    Measurement measured = Directory.measure(new Site(site), storage, terminal);

    BasicStats stats = BasicStats.of(measured);
    Optional<String> noCount = Optional.of(measured.rows().reason()).filter(why -> !why.isEmpty());
    terminal.table(
        Arrays.asList(
            Arrays.asList("Size", Quantities.exactSize(stats.size)),
            Arrays.asList("Files", Quantities.number(stats.files)),
            Arrays.asList(
                "Rows", noCount.map("unknown: "::concat).orElse(Quantities.number(stats.rows)))));
    terminal.result(stats.toJson().put("noCountBecause", noCount).put("location", location));
    return noCount.isPresent() ? ExitCode.STALE : ExitCode.DONE;
  }
}
