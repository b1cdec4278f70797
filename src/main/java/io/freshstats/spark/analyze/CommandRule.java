package io.freshstats.spark.analyze;

import io.freshstats.spark.shim.FreshStatsExec;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.TableWrite;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.AnalyzeColumnCommand;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.command.ExecutedCommandExec;

/**
 * Wraps a write or an ANALYZE command, so that our analysis runs as part of its execution. That is
 * the last moment at which Spark is sure to run jobs; a query listener is called later, when the
 * application may already be stopping.
 *
 * <p>Only the finished physical plan is changed, so authorizers still see the original statement.
 */
public final class CommandRule extends Rule<SparkPlan> {
  private final SparkSession session;

  private CommandRule(SparkSession session) {
    this.session = session;
  }

  public static void injectInto(SparkSessionExtensions extensions) {
    extensions.injectColumnar(
        session ->
            new ColumnarRule() {
              @Override
              public Rule<SparkPlan> postColumnarTransitions() {
                return new CommandRule(session);
              }
            });
  }

  private static Optional<Object> commandOf(SparkPlan plan) {
    return plan instanceof DataWritingCommandExec
        ? Optional.of(((DataWritingCommandExec) plan).cmd())
        : plan instanceof ExecutedCommandExec
            ? Optional.of(((ExecutedCommandExec) plan).cmd())
            : Optional.empty();
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return commandOf(plan)
        .filter(
            command ->
                SessionAnalysis.safely("A table", () -> leadsToAnalysis(command)).orElse(false))
        .<SparkPlan>map(
            command ->
                new FreshStatsExec(plan, execution -> SessionAnalysis.execute(command, execution)))
        .orElse(plan);
  }

  private boolean leadsToAnalysis(Object command) {
    SparkSettings settings = new SparkSettings(session);
    boolean wanted =
        command instanceof AnalyzeColumnCommand
            ? settings.analyzesForSql()
            : TableWrite.isWrite(command) && settings.analyzesOnWrite();
    if (wanted) {
      SparkSettings.checkVersion(session.version());
    }
    return wanted;
  }
}
