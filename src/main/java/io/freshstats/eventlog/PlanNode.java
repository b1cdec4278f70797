package io.freshstats.eventlog;

import static java.util.Collections.emptyMap;

import com.fasterxml.jackson.core.JsonParser;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.graph.Traverser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An operator of a physical plan. Operators that only wrap another, such as those of code
 * generation and of adaptive execution's stages, are left out of the tree.
 */
public final class PlanNode {
  private static final ImmutableSet<String> WRAPPERS =
      ImmutableSet.of(
          "AdaptiveSparkPlan",
          "AQEShuffleRead",
          "BroadcastQueryStage",
          "ColumnarToRow",
          "HeldShuffle",
          "InputAdapter",
          "ResultQueryStage",
          "ReusedExchange",
          "ShuffleQueryStage",
          "TableCacheQueryStage");

  /** An estimate of the heap that a node takes besides its text. */
  private static final int NODE_BYTES = 400;

  private final Map<String, String> fields = new HashMap<>(4);
  private Map<String, String> metadata = emptyMap();
  private final Map<Metric, Long> metricIds = new EnumMap<>(Metric.class);
  private final List<PlanNode> children = new ArrayList<>(2);
  private final List<PlanNode> subqueries = new ArrayList<>(0);

  private PlanNode() {}

  /** Reads the {@code sparkPlanInfo} that the parser is on. */
  static PlanNode read(JsonParser json) throws IOException {
    PlanNode node = new PlanNode();
    JsonFields.forEach(json, field -> node.readField(json, field));
    boolean isWrapper =
        WRAPPERS.contains(node.name()) || node.name().startsWith("WholeStageCodegen");
    return isWrapper && node.children.size() == 1 ? node.children.get(0) : node;
  }

  private void readField(JsonParser json, String field) throws IOException {
    switch (field) {
      case "children":
        JsonFields.forEach(json, unused -> add(read(json)));
        break;
      case "metadata":
        metadata = JsonFields.scalars(json);
        break;
      case "metrics":
        JsonFields.forEach(json, unused -> readMetric(json));
        break;
      default:
        JsonFields.putScalar(json, field, fields);
    }
  }

  private void add(PlanNode child) {
    (child.name().contains("Subquery") ? subqueries : children).add(child);
  }

  private void readMetric(JsonParser json) throws IOException {
    Map<String, String> declared = JsonFields.scalars(json);
    Metric metric = Metric.named(declared.get("name"));
    if (metric != null) {
      metricIds.put(metric, JsonFields.number(declared, "accumulatorId"));
    }
  }

  /** The operator's name, such as {@code SortMergeJoin} or {@code Scan parquet sales.orders}. */
  public String name() {
    return fields.getOrDefault("nodeName", "");
  }

  /** The operator's line in the output of EXPLAIN. */
  public String text() {
    return fields.getOrDefault("simpleString", "");
  }

  /** A detail of a scan of files, such as its {@code ReadSchema}; empty text if there is none. */
  public String detail(String key) {
    return metadata.getOrDefault(key, "");
  }

  /** The operator's inputs, without the subqueries in its expressions. */
  public List<PlanNode> children() {
    return children;
  }

  /** The id under which Spark reports a metric. Copies of a reused operator have the same ids. */
  public Optional<Long> idOf(Metric metric) {
    return Optional.ofNullable(metricIds.get(metric));
  }

  /** This operator and all below it, parents first, without those of subqueries. */
  public Iterable<PlanNode> withoutSubqueries() {
    return Traverser.forTree(PlanNode::children).depthFirstPreOrder(this);
  }

  /** This operator and all below it, parents first, including those of subqueries. */
  public Iterable<PlanNode> withSubqueries() {
    return Traverser.<PlanNode>forTree(node -> Iterables.concat(node.children, node.subqueries))
        .depthFirstPreOrder(this);
  }

  /** Estimates the heap that this tree takes. */
  public long heapBytes() {
    long bytes = 0;
    for (PlanNode node : withSubqueries()) {
      bytes += NODE_BYTES + 2L * node.text().length();
      for (String detail : node.metadata.values()) {
        bytes += 2L * detail.length();
      }
    }
    return bytes;
  }
}
