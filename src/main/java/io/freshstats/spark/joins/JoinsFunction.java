package io.freshstats.spark.joins;

import com.google.common.base.CharMatcher;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.Origin;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Function1;
import scala.Tuple3;

/** The table function {@code freshstats_joins}, which gives the {@link JoinReport} of a query. */
public final class JoinsFunction {
  private static final String NAME = "freshstats_joins";
  private static final String USAGE = NAME + "(TABLE(SELECT ...))";

  private JoinsFunction() {}

  /**
   * Registers the function. Raw types avoid naming {@code Seq}, whose class differs between Scala
   * 2.12 and 2.13.
   */
  @SuppressWarnings({"unchecked", "rawtypes"})
  public static void injectInto(SparkSessionExtensions extensions) {
    Function1<scala.collection.Iterable<Expression>, LogicalPlan> builder =
        arguments -> report(Scala.list(arguments)).queryExecution().analyzed();
    extensions.injectTableFunction(
        new Tuple3(
            new FunctionIdentifier(NAME),
            new ExpressionInfo(JoinsFunction.class.getName(), NAME),
            builder));
  }

  private static Dataset<Row> report(List<Expression> arguments) {
    SparkSession session = SparkSession.active();
    if (arguments.size() == 1 && arguments.get(0) instanceof SubqueryExpression) {
      return JoinReport.of(session, ((SubqueryExpression) arguments.get(0)).plan());
    }
    Object value =
        arguments.size() == 1 && arguments.get(0).foldable() ? arguments.get(0).eval(null) : null;
    if (!(value instanceof UTF8String)) {
      throw new IllegalArgumentException(
          NAME + " takes one argument: the text of a query, or the query itself, as in " + USAGE);
    }
    String text = value.toString();
    if (hasLostQuotes(sourceOf(arguments.get(0)), text)) {
      throw new IllegalArgumentException(
          "Spark has dropped the doubled quotes in the argument, which changes the query; write it"
              + " without outer quotes, as in "
              + USAGE);
    }
    try {
      return JoinReport.of(session, Plans.parseQueryOrWrite(session, text));
    } catch (ParseException e) {
      throw new IllegalArgumentException(NAME + " cannot parse its query: " + e.getMessage(), e);
    }
  }

  /** The expression as the user typed it; empty text if Spark has not kept that. */
  private static String sourceOf(Expression argument) {
    Origin origin = argument.origin();
    String statement = Scala.optional(origin.sqlText()).orElse("");
    int start = (Integer) Scala.optional(origin.startIndex()).orElse(0);
    int stop = (Integer) Scala.optional(origin.stopIndex()).orElse(-1);
    // Spark's parser counts code points.
    int[] points = statement.codePoints().toArray();
    return start <= stop && stop < points.length ? new String(points, start, stop - start + 1) : "";
  }

  /**
   * Whether a literal has doubled quotes that are missing from its value. Standard SQL reads two
   * quotes in a literal as one. Spark 3 takes them for the end of one literal and the start of the
   * next, and joins both, so that a quoted constant in the query becomes a column's name.
   */
  private static boolean hasLostQuotes(String literal, String value) {
    if (!literal.matches("(?s)['\"].+")) {
      return false;
    }
    String quote = literal.substring(0, 1);
    String inside = literal.substring(1, literal.length() - 1);
    String withoutEscapes = inside.replaceAll("(?s)\\\\.", "_");
    CharMatcher quotes = CharMatcher.anyOf(quote);
    int escapedQuotes = quotes.countIn(inside) - quotes.countIn(withoutEscapes);
    return withoutEscapes.contains(quote + quote) && quotes.countIn(value) == escapedQuotes;
  }
}
