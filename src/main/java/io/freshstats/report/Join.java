package io.freshstats.report;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Streams;
import io.freshstats.eventlog.PlanNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A join operator. Each side is the operator below the join's own sort, shuffle and broadcast. */
final class Join {
  private static final Pattern TYPE =
      Pattern.compile(
          "\\b(Inner|Cross|(?:Left|Right|Full)Outer|Left(?:Semi|Anti|Single)|ExistenceJoin)\\b");

  private static final Pattern COLUMN = Pattern.compile("[\\p{L}\\p{N}_]{1,128}(?=#\\d)");

  final PlanNode node;
  final PlanNode left;
  final PlanNode right;
  private final String type;

  /** The sorts and shuffles that serve this join alone. */
  final List<PlanNode> sorts = new ArrayList<>();

  final List<PlanNode> shuffles = new ArrayList<>();

  private Join(PlanNode node) {
    this.node = node;
    this.left = sideBelow(node.children().get(0));
    this.right = sideBelow(node.children().get(1));
    Matcher found = TYPE.matcher(node.text());
    this.type = found.find() ? found.group() : "Cross";
  }

  static Optional<Join> of(PlanNode node) {
    boolean isJoin = node.name().contains("Join") || node.name().equals("CartesianProduct");
    return isJoin && node.children().size() == 2 ? Optional.of(new Join(node)) : Optional.empty();
  }

  private PlanNode sideBelow(PlanNode child) {
    PlanNode side = child;
    while (side.children().size() == 1) {
      if (side.name().equals("Sort")) {
        sorts.add(side);
      } else if (isShuffle(side) && side.text().contains("ENSURE_REQUIREMENTS")) {
        shuffles.add(side);
        return side.children().get(0);
      } else if (!isBroadcast(side)) {
        break;
      }
      side = side.children().get(0);
    }
    return side;
  }

  static boolean isShuffle(PlanNode node) {
    return node.name().equals("Exchange");
  }

  static boolean isBroadcast(PlanNode node) {
    return node.name().equals("BroadcastExchange") && node.children().size() == 1;
  }

  /** Whether the join has equalities to hash on. */
  boolean hasKeys() {
    return node.name().contains("HashJoin") || node.name().startsWith("SortMergeJoin");
  }

  /** Whether the join only filters its left side, as EXISTS and IN do. */
  boolean returnsLeftOnly() {
    return type.matches("LeftSemi|LeftAnti|ExistenceJoin");
  }

  /** The sides that Spark may broadcast. It never broadcasts one whose unmatched rows are kept. */
  List<PlanNode> broadcastableSides() {
    switch (type) {
      case "Inner":
      case "Cross":
        return Arrays.asList(right, left);
      case "RightOuter":
        return singletonList(left);
      case "FullOuter":
        return emptyList();
      default:
        return singletonList(right);
    }
  }

  /** The columns in the join's equalities, as in {@code customer_id = id}. It shows no constant. */
  String describeKeys() {
    List<String> leftKeys = PlanText.listAfter(node.text(), "[");
    List<String> rightKeys = PlanText.listAfter(node.text(), ", [");
    return Streams.zip(
            leftKeys.stream(),
            rightKeys.stream(),
            (first, second) -> columnIn(first) + " = " + columnIn(second))
        .collect(joining(" AND "));
  }

  private static String columnIn(String key) {
    Matcher column = COLUMN.matcher(key);
    return column.find() ? column.group() : "?";
  }
}
