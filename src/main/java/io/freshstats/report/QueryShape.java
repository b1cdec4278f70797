package io.freshstats.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.freshstats.eventlog.PlanNode;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What makes two runs the same recurring query: the tables and columns that they read, the kinds of
 * filters, the aggregates, and the table that they write.
 *
 * <p>Constants are left out, because a daily job has another date each day. So is all that
 * statistics can change: the order and kind of the joins, and the filters that Spark derives from
 * them. A query's text would not do, because a DataFrame has none.
 */
final class QueryShape {
  private static final Pattern PUSHED_FILTER =
      Pattern.compile("\\b(?!IsNotNull|And|Or|Not)(\\w{1,30})\\(([^,()]{1,200})");
  private static final Pattern COMPARISON =
      Pattern.compile("(\\w{1,128})#\\d+L? (?:[<>=]+|IN|INSET) (?!dynamicpruning|subquery)");
  private static final Pattern SHAPING_OPERATOR =
      Pattern.compile(".*Aggregate|Window|Generate|TakeOrderedAndProject|CollectLimit|Union");
  private static final Pattern WRITTEN_TABLE =
      Pattern.compile("`([^`]{1,200})`\\.`([^`]{1,200})`(?!\\.)");
  private static final Pattern DATE_IN_NAME = Pattern.compile("20\\d\\d_?\\d\\d[\\d_]*");
  private static final Pattern NUMBER = Pattern.compile("\\d+");
  private static final Pattern OTHER_SOURCE =
      Pattern.compile("(?s)BatchScan.*|Scan (?!ExistingRDD|OneRowRelation).*");

  /** The catalog's tables that the query reads. */
  final Set<String> tables = new TreeSet<>();

  private final Set<String> features = new TreeSet<>();
  private boolean readsData;

  QueryShape(PlanNode plan) {
    // Spark adds subqueries of its own to prune by a join, so only a subquery's tables count.
    plan.withSubqueries().forEach(this::addSource);
    plan.withoutSubqueries().forEach(this::addOperator);
  }

  private void addSource(PlanNode node) {
    Scan.of(node).ifPresent(scan -> tables.add(scan.table));
    if (OTHER_SOURCE.matcher(node.name()).matches()) {
      readsData = true;
      features.add(withoutNumbers(node.name()));
    }
  }

  private void addOperator(PlanNode node) {
    if (OTHER_SOURCE.matcher(node.name()).matches()) {
      String source = withoutNumbers(node.name()) + " ";
      PlanText.listAfter(node.text(), "[")
          .forEach(column -> features.add(source + PlanText.withoutIds(column)));
      addMatches(source, PUSHED_FILTER, node.detail("PushedFilters"));
      addMatches(source, COMPARISON, node.detail("PartitionFilters"));
      if (isSerdeScan(node)) {
        addMatches(source, COMPARISON, node.text());
      }
    } else if (node.name().equals("Filter")
        && node.children().stream().anyMatch(QueryShape::isSerdeScan)) {
      addMatches("filters ", COMPARISON, node.text());
    } else if (SHAPING_OPERATOR.matcher(node.name()).matches()) {
      features.add(withoutNumbers(PlanText.withoutIds(node.text())));
    } else if (node.name().startsWith("Execute ")) {
      features.add(node.name());
      addMatches("writes ", WRITTEN_TABLE, node.text());
    }
  }

  /**
   * A SerDe's scan lists no pushed filters, so its conditions must be read from the plan's text.
   */
  private static boolean isSerdeScan(PlanNode node) {
    return Scan.of(node).filter(Scan::usesSerde).isPresent();
  }

  private void addMatches(String prefix, Pattern pattern, String text) {
    for (Matcher match = pattern.matcher(text); match.find(); ) {
      features.add(prefix + PlanText.withoutIds(match.group()));
    }
  }

  private static String withoutNumbers(String text) {
    return NUMBER.matcher(text).replaceAll("0");
  }

  /** False for a statement that only changes the catalog or the session, such as SET or USE. */
  boolean readsData() {
    return readsData;
  }

  /** A digest that is equal for runs of the same query, also on tables that are named by a date. */
  String id() {
    String shape = DATE_IN_NAME.matcher(tables + " " + features).replaceAll("0");
    return Hashing.farmHashFingerprint64().hashString(shape, UTF_8).toString();
  }
}
