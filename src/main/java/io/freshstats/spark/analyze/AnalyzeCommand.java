package io.freshstats.spark.analyze;

import static java.util.Collections.singletonList;

import com.google.common.collect.Lists;
import io.freshstats.settings.SettingException;
import io.freshstats.settings.Units;
import io.freshstats.spark.shim.Causes;
import io.freshstats.support.Failures;
import io.freshstats.support.Json;
import io.freshstats.support.Version;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * The command line of the column statistics job. No signature here names a Spark type, so that
 * {@code --help} works without Spark's jars.
 */
@Command(
    name = "freshstats analyze",
    description = {
      "Computes column statistics for Spark's cost-based optimizer, scanning only the partitions"
          + " whose files have changed. It runs through spark-submit."
    },
    mixinStandardHelpOptions = true,
    sortOptions = false,
    usageHelpWidth = 100,
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {"0:done", "1:a table failed", "2:a usage or connection error"},
    footerHeading = "%nExamples:%n",
    footer = {
      "  freshstats analyze sales.orders --uri thrift://metastore:9083",
      "  freshstats analyze 'sales.*' --histograms -- --master yarn --num-executors 20",
      "  freshstats analyze '*.*' --watch --budget 100GB -- --master yarn",
      "  spark-submit --class io.freshstats.spark.Analyze freshstats.jar sales.orders --dry-run",
      "",
      "What follows -- goes to spark-submit."
    })
public final class AnalyzeCommand implements Callable<Integer> {
  @Parameters(paramLabel = "DB.TABLE", arity = "1..*", description = "Tables; * and ? match any.")
  String[] patterns = {};

  @Option(
      names = "--exclude",
      paramLabel = "DB.TABLE",
      split = ",",
      description = "Leaves out the tables that match these patterns.")
  String[] excluded = {};

  @Option(
      names = "--columns",
      paramLabel = "NAME",
      split = ",",
      description = "Only these columns, and not all.")
  String[] columns = {};

  @Option(names = "--histograms", description = "Also publishes equi-height histograms.")
  boolean histograms;

  @Option(names = "--full", description = "Forgets what is stored, and scans every partition.")
  boolean full;

  @Option(names = "--dry-run", description = "Only says what would be scanned.")
  boolean dryRun;

  @Option(
      names = "--watch",
      description = "Keeps running, and analyzes the tables that the listener finds changed.")
  boolean watch;

  @Option(
      names = "--interval",
      paramLabel = "TIME",
      description = "With --watch, the pause between rounds; 15s by default.")
  String interval = "15s";

  @Option(
      names = "--budget",
      paramLabel = "SIZE",
      description = "With --watch, the most to scan in one round; 10GB by default.")
  String budget = "10GB";

  @Option(names = "--json", description = "Prints the result as one JSON object.")
  boolean json;

  public static void main(String[] args) {
    CommandLine line = new CommandLine(new AnalyzeCommand());
    line.getCommandSpec().version("FreshStats " + Version.get());
    int status =
        line.setExpandAtFiles(false)
            .setParameterExceptionHandler(
                (mistake, unused) -> fail(mistake.getMessage() + "; see --help"))
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> fail(Causes.describe(failure)))
            .execute(args);
    // On YARN, even an exit with 0 would count as a failure.
    if (status != 0) {
      System.exit(status);
    }
  }

  private static int fail(String message) {
    System.err.println("freshstats: " + Failures.oneLine(message));
    return 2;
  }

  @Override
  public Integer call() throws InterruptedException {
    AnalyzeRequest request =
        AnalyzeRequest.of(patterns)
            .excluded(excluded)
            .columns(columns)
            .histograms(histograms)
            .full(full)
            .dryRun(dryRun)
            .build();
    if (watch) {
      return watch(request);
    }
    List<TableResult> results =
        AnalyzeRun.inNewSession(request, json ? result -> {} : System.out::println);
    if (json) {
      printJson(results);
    }
    return results.stream().anyMatch(result -> result.status() == TableResult.Status.FAILED)
        ? 1
        : 0;
  }

  private int watch(AnalyzeRequest request) throws InterruptedException {
    if (full || dryRun) {
      return fail("--watch goes with neither --full nor --dry-run");
    }
    Watch.inNewSession(
        request,
        Units.duration(interval)
            .filter(pause -> !pause.isZero())
            .orElseThrow(
                () -> new SettingException("--interval", interval, Units.DURATION + ", above 0")),
        Units.bytes(budget).orElseThrow(() -> new SettingException("--budget", budget, Units.SIZE)),
        json ? result -> printJson(singletonList(result)) : System.out::println);
    return 0;
  }

  private static void printJson(List<TableResult> results) {
    System.out.println(
        new Json().put("tables", Lists.transform(results, AnalyzeCommand::toJson)).pretty());
  }

  private static Json toJson(TableResult result) {
    Json skipped = new Json();
    result.skippedColumns().forEach(skipped::put);
    Json reasons = new Json();
    result.scanReasons().forEach(reasons::put);
    return new Json()
        .put("table", result.table())
        .put("status", result.status())
        .put("partitions", result.partitions())
        .put("scannedPartitions", result.scannedPartitions())
        .put("scanReasons", reasons)
        .put("skippedColumns", skipped)
        .put("message", result.message());
  }
}
