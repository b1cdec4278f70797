package io.freshstats.spark.analyze;

import io.freshstats.spark.standin.ExecutedCommandExec;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.command.RunnableCommand;

/**
 * Spark's plan node for any other command, with an analysis after it or in its place. It is public
 * because Spark copies a node through its constructor.
 */
public final class AnalyzingCommandExec extends ExecutedCommandExec {
  public AnalyzingCommandExec(RunnableCommand command) {
    super(command);
  }

  @Override
  public InternalRow[] executeCollect() {
    return SessionAnalysis.execute(cmd(), super::executeCollect);
  }
}
