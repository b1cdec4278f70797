package io.freshstats.spark.analyze;

import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.TableWrite;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.command.AnalyzeColumnCommand;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.command.ExecutedCommandExec;
import org.apache.spark.sql.execution.command.RunnableCommand;

/**
 * Makes our analysis a part of the execution of a write or an ANALYZE command. That is the last
 * moment at which Spark is sure to run jobs; a query listener is called later, when the application
 * may already be stopping.
 *
 * <p>Only the finished physical plan is changed, so authorizers still see the original statement. A
 * command's node is replaced by a subclass, and not wrapped. So a lineage tool finds the same type
 * of node in the same place, with the same command and metrics.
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

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (plan instanceof DataWritingCommandExec) {
      DataWritingCommandExec write = (DataWritingCommandExec) plan;
      return replace(plan, write.cmd(), () -> new AnalyzingWriteExec(write.cmd(), write.child()));
    }
    if (plan instanceof ExecutedCommandExec) {
      RunnableCommand command = ((ExecutedCommandExec) plan).cmd();
      return replace(plan, command, () -> new AnalyzingCommandExec(command));
    }
    // Spark 4 runs the inserts of one statement as the children of a union.
    return plan instanceof UnionExec ? plan.mapChildren(this::apply) : plan;
  }

  private SparkPlan replace(SparkPlan plan, Object command, Supplier<Object> analyzing) {
    if (!SessionAnalysis.safely("A table", () -> leadsToAnalysis(command)).orElse(false)) {
      return plan;
    }
    SparkPlan replacement = (SparkPlan) analyzing.get();
    replacement.copyTagsFrom(plan);
    return replacement;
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
