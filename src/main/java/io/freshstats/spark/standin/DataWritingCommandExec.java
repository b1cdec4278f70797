package io.freshstats.spark.standin;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommand;

/** The members of Spark's class of this name that our subclass uses. */
public class DataWritingCommandExec {
  protected DataWritingCommandExec(DataWritingCommand command, SparkPlan child) {}

  public native DataWritingCommand cmd();

  public native InternalRow[] executeCollect();

  public native RDD<InternalRow> doExecute();

  public native DataWritingCommandExec withNewChildInternal(SparkPlan child);
}
