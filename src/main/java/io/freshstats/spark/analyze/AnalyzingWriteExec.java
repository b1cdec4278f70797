package io.freshstats.spark.analyze;

import io.freshstats.spark.standin.DataWritingCommandExec;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommand;
import org.jspecify.annotations.Nullable;

/**
 * Spark's plan node for a command that writes rows, followed by the analysis of its table. It is
 * public because Spark copies a node through its constructor.
 */
public final class AnalyzingWriteExec extends DataWritingCommandExec {
  private transient InternalRow @Nullable [] result;

  public AnalyzingWriteExec(DataWritingCommand command, SparkPlan child) {
    super(command, child);
  }

  @Override
  public InternalRow[] executeCollect() {
    if (result == null) {
      result = SessionAnalysis.execute(cmd(), super::executeCollect);
    }
    return result;
  }

  /** A union calls this method. Spark runs the command only once, however often it is asked. */
  @Override
  public RDD<InternalRow> doExecute() {
    executeCollect();
    return super.doExecute();
  }

  @Override
  public DataWritingCommandExec withNewChildInternal(SparkPlan child) {
    return new AnalyzingWriteExec(cmd(), child);
  }
}
