package io.freshstats.spark.standin;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.command.RunnableCommand;

/** The members of Spark's class of this name that our subclass uses. */
public class ExecutedCommandExec {
  protected ExecutedCommandExec(RunnableCommand command) {}

  public native RunnableCommand cmd();

  public native InternalRow[] executeCollect();
}
