package io.freshstats.spark.shim;

import static java.util.Collections.singletonList;

import java.util.function.Supplier;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * A plan node that wraps a command, so that our code can run after it or instead of it.
 *
 * <p>{@code Seq} and {@code IndexedSeq} are different classes in Scala 2.12 and 2.13, so the
 * methods that use them exist in both forms.
 */
public final class FreshStatsExec extends SparkPlan {
  /** Receives the command's execution, may run it, and returns the statement's rows. */
  public interface Around {
    InternalRow[] execute(Supplier<InternalRow[]> command);
  }

  private final SparkPlan child;
  private final transient Around around;

  public FreshStatsExec(SparkPlan child, Around around) {
    this.child = child;
    this.around = around;
  }

  @Override
  public InternalRow[] executeCollect() {
    return around.execute(child::executeCollect);
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return child.execute();
  }

  @Override
  @SuppressWarnings("unchecked")
  public scala.collection.immutable.Seq<Attribute> output() {
    return (scala.collection.immutable.Seq<Attribute>) Scala.seq(SparkShim.output(child));
  }

  @Override
  @SuppressWarnings("unchecked")
  public scala.collection.immutable.Seq<SparkPlan> children() {
    return (scala.collection.immutable.Seq<SparkPlan>) Scala.seq(singletonList(child));
  }

  @Override
  public SparkPlan withNewChildrenInternal(scala.collection.IndexedSeq<SparkPlan> children) {
    return new FreshStatsExec(Scala.list(children).get(0), around);
  }

  /** What Scala 2.13 calls. */
  public TreeNode<SparkPlan> withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<SparkPlan> children) {
    return new FreshStatsExec(Scala.list(children).get(0), around);
  }

  @Override
  public String argString(int maxFields) {
    return "";
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? child : around;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof FreshStatsExec;
  }
}
