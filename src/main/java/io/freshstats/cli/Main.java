package io.freshstats.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.io.ByteStreams;
import io.freshstats.hive.MetastoreException;
import io.freshstats.settings.SettingException;
import io.freshstats.settings.Units;
import io.freshstats.support.Failures;
import io.freshstats.support.Version;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/**
 * The entry point of deploy/freshstats. No command's class names a Hive or Hadoop type in a
 * signature, so that help and usage errors work where those jars are missing.
 */
@Command(
    name = "freshstats",
    description = "Checks and refreshes the statistics that Spark plans on.",
    versionProvider = Main.class,
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    sortOptions = false,
    usageHelpWidth = 100,
    synopsisSubcommandLabel = "COMMAND",
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:all is fresh, or done",
      "1:something is stale or left to do, or the wait ran out",
      "2:a usage or connection error"
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  freshstats audit --uri thrift://metastore:9083",
      "  freshstats report hdfs:///spark-logs --html report.html",
      "  freshstats refresh sales.orders --partition dt=2024-01-01 --wait",
      "  freshstats explain --help"
    },
    subcommands = {
      StatusCommand.class,
      AuditCommand.class,
      ReportCommand.class,
      ExplainCommand.class,
      RefreshCommand.class,
      MeasureCommand.class,
      DoctorCommand.class,
      RemoveCommand.class
    })
final class Main implements IVersionProvider {
  @Spec @Nullable CommandSpec spec;

  /**
   * A placeholder that lists {@code analyze} in help and completion. The launcher hands the real
   * command to spark-submit.
   */
  @Command(
      name = "analyze",
      description = "Computes column statistics on Spark, for the partitions that changed.")
  @SuppressWarnings("DoNotCallSuggester") // Only picocli calls it.
  void analyze() {
    throw new CommandException("analyze needs the launcher: run deploy/freshstats analyze");
  }

  @Command(
      name = "completion",
      description = "Prints a completion script for bash and zsh.",
      footer = "  source <(freshstats completion)")
  void completion() {
    CommandLine root = requireNonNull(spec).commandLine();
    root.getOut().println(AutoComplete.bash("freshstats", root));
  }

  public static void main(String[] args) {
    PrintWriter out = new PrintWriter(new OutputStreamWriter(System.out, UTF_8), true);
    PrintWriter err = new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true);
    boolean verbose = Arrays.asList(args).contains("--verbose");
    // Hive, Hadoop and Derby print through several logging libraries, which all end up here.
    PrintStream libraries = verbose ? System.err : new PrintStream(ByteStreams.nullOutputStream());
    System.setOut(libraries);
    System.setErr(libraries);
    System.setProperty("derby.stream.error.field", "java.lang.System.err");

    int status;
    try {
      status =
          new CommandLine(new Main())
              .registerConverter(Duration.class, Main::duration)
              .setOut(out)
              .setErr(err)
              .setExpandAtFiles(false)
              .setParameterExceptionHandler((mistake, unused) -> fail(err, usage(mistake)))
              .setExecutionExceptionHandler((failure, command, parsed) -> fail(err, failure))
              .execute(args);
    } catch (LinkageError | OutOfMemoryError failure) {
      status = fail(err, failure);
    }
    out.flush();
    System.exit(status);
  }

  private static Duration duration(String text) {
    return Units.duration(text)
        .orElseThrow(() -> new TypeConversionException("'" + text + "' is not " + Units.DURATION));
  }

  private static CommandException usage(ParameterException mistake) {
    String command = mistake.getCommandLine().getCommandSpec().qualifiedName();
    return new CommandException(mistake.getMessage() + "; see " + command + " --help");
  }

  private static int fail(PrintWriter err, Throwable thrown) {
    Throwable failure = Failures.unwrap(thrown);
    failure.printStackTrace(System.err);
    err.println("freshstats: " + Failures.oneLine(advice(failure)));
    return failure instanceof CommandException
        ? ((CommandException) failure).exitCode
        : ExitCode.ERROR;
  }

  private static String advice(Throwable failure) {
    if (failure instanceof CommandException
        || failure instanceof MetastoreException
        || failure instanceof SettingException) {
      return String.valueOf(failure.getMessage());
    }
    if (failure instanceof LinkageError) {
      return "Hive's or Hadoop's jars are missing or do not fit ("
          + Failures.describe(failure)
          + "); set HIVE_HOME, METASTORE_HOME with HADOOP_HOME, SPARK_HOME or FRESHSTATS_CLASSPATH";
    }
    return Failures.describe(failure)
        + (failure instanceof OutOfMemoryError
            ? "; allow more with FRESHSTATS_OPTS=-Xmx2g"
            : "; run it again with --verbose for details");
  }

  @Override
  public String[] getVersion() {
    return new String[] {"FreshStats " + Version.get()};
  }
}
