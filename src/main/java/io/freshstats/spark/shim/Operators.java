package io.freshstats.spark.shim;

import static java.util.Collections.emptyList;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.HashJoin$;
import org.apache.spark.sql.execution.joins.HashedRelation;
import org.apache.spark.sql.execution.joins.LongHashedRelation;
import scala.Option;

/** The part of {@link SparkShim} that takes physical plans apart and builds them. */
public final class Operators {
  private Operators() {}

  public static List<SparkPlan> children(SparkPlan plan) {
    return Scala.callForList(plan, "children");
  }

  public static List<SparkPlan> leaves(SparkPlan plan) {
    return Scala.callForList(plan, "collectLeaves");
  }

  /** Copies a join, with one of its sides changed. */
  public static SparkPlan withSide(SparkPlan join, boolean left, UnaryOperator<SparkPlan> change) {
    Iterator<Boolean> isChanged = Arrays.asList(left, !left).iterator();
    return join.mapChildren(side -> isChanged.next() ? change.apply(side) : side);
  }

  /** The keys by which a join matches the rows of one side; none if it has no equality. */
  public static List<Expression> keys(BaseJoinExec join, boolean ofLeft) {
    return Scala.callForList(join, ofLeft ? "leftKeys" : "rightKeys");
  }

  public static Partitioning hashPartitioning(List<Expression> keys, int partitions) {
    return Reflection.construct(HashPartitioning.class, Scala.seq(keys), partitions);
  }

  /** A shuffle like those that Spark adds for a join. */
  public static SparkPlan shuffle(Partitioning partitioning, SparkPlan child) {
    return Reflection.construct(ShuffleExchangeExec.class, partitioning, child);
  }

  /** The hash table that a stage has built; empty if the plan is no such stage, or is running. */
  public static Optional<HashedRelation> hashTable(SparkPlan plan) {
    if (!(plan instanceof BroadcastQueryStageExec) || !((QueryStageExec) plan).isMaterialized()) {
      return Optional.empty();
    }
    Option<Object> result = requireNonNull(((QueryStageExec) plan).resultOption().get());
    Object value = ((Broadcast<?>) result.get()).value();
    return value instanceof HashedRelation ? Optional.of((HashedRelation) value) : Optional.empty();
  }

  /** Returns the expression that takes one of a join's keys from a key of its hash table. */
  public static Expression keyAt(HashedRelation table, List<Expression> keys, int position) {
    // This kind of table packs all of a row's keys into one number.
    if (table instanceof LongHashedRelation) {
      return (Expression)
          Reflection.call(HashJoin$.MODULE$, "extractKeyExprAt", Scala.seq(keys), position);
    }
    return new BoundReference(position, keys.get(position).dataType(), true);
  }

  public static List<Expression> partitionFilters(FileSourceScanExec scan) {
    return Scala.callForList(scan, "partitionFilters");
  }

  public static List<Expression> dataFilters(FileSourceScanExec scan) {
    return Scala.callForList(scan, "dataFilters");
  }

  /** Copies a scan, with another index of its files and other filters on its partitions. */
  public static SparkPlan reading(
      FileSourceScanExec scan, FileIndex index, List<Expression> partitionFilters) {
    SparkPlan copy =
        Reflection.copy(
            FileSourceScanExec.class,
            scan,
            ImmutableMap.of(
                "relation", SparkShim.withIndex(scan.relation(), index),
                "partitionFilters", Scala.seq(partitionFilters)));
    copy.copyTagsFrom(scan);
    return copy;
  }

  /** A condition that is always true, and that a plan prints with this text. */
  public static Expression remark(String text) {
    Object none = Scala.seq(emptyList());
    return Reflection.construct(
        Alias.class, Literal.TrueLiteral(), text, ExprId.apply(0), none, Option.empty(), none);
  }
}
