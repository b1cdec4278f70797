package io.freshstats.spark.standin;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommand;
import org.jspecify.annotations.Nullable;

/** The members of Spark's class of this name that our subclass uses. */
public class DataWritingCommandExec {
  protected DataWritingCommandExec(DataWritingCommand command, SparkPlan child) {}

  public native DataWritingCommand cmd();

  @Override
  public native boolean equals(@Nullable Object other);

  @Override
  public native int hashCode();

  public native boolean canEqual(Object other);

  public native InternalRow[] executeCollect();

  public native RDD<InternalRow> doExecute();

  public native DataWritingCommandExec withNewChildInternal(SparkPlan child);
}
