package io.freshstats.report;

import io.freshstats.eventlog.Metric;
import io.freshstats.eventlog.PlanNode;
import io.freshstats.eventlog.QueryRun;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An operator that reads a table of the catalog, from its files or through a Hive SerDe. */
final class Scan {
  private static final Pattern NAME = Pattern.compile("(?s)Scan (\\S+) (?:spark_catalog\\.)?(.+)");
  private static final String SERDE = "hive";

  final String table;
  private final PlanNode node;
  private final boolean usesSerde;

  private Scan(PlanNode node, String table, boolean usesSerde) {
    this.node = node;
    this.table = table;
    this.usesSerde = usesSerde;
  }

  /** Returns empty for any other operator, including a scan of files by their path. */
  static Optional<Scan> of(PlanNode node) {
    if (!node.name().startsWith("Scan ")) {
      return Optional.empty();
    }
    Matcher name = NAME.matcher(node.name());
    if (!name.matches() || (!name.group(1).equals(SERDE) && node.detail("Location").isEmpty())) {
      return Optional.empty();
    }
    return Optional.of(new Scan(node, name.group(2), name.group(1).equals(SERDE)));
  }

  /** The scans of a plan, without those of its subqueries. */
  static List<Scan> allIn(PlanNode plan) {
    List<Scan> scans = new ArrayList<>();
    plan.withoutSubqueries().forEach(node -> of(node).ifPresent(scans::add));
    return scans;
  }

  /**
   * Whether Spark can get this scan's size only from the metastore. That holds for a SerDe table,
   * and for a partitioned table that is read whole. Spark sizes any other scan by listing its
   * files.
   */
  boolean needsStoredSize() {
    return usesSerde || node.detail("Location").startsWith("CatalogFileIndex");
  }

  /** The bytes of the scan's files, before any dynamic pruning; empty if the scan did not run. */
  Optional<Long> fileBytes(QueryRun run) {
    if (usesSerde) {
      // Such a scan reports no size, so the bytes that its stage has read stand in for it.
      return run.bytesReadWith(node);
    }
    long unpruned = run.value(node, Metric.UNPRUNED_FILE_BYTES).orElse(0L);
    return run.value(node, Metric.FILE_BYTES).map(bytes -> Math.max(bytes, unpruned));
  }

  /** Whether {@link #fileBytes} leaves out the unread columns, as a columnar SerDe's reads do. */
  boolean isSizedByItsColumns() {
    return usesSerde
        && (node.text().contains("OrcSerde") || node.text().contains("ParquetHiveSerDe"));
  }

  boolean usesSerde() {
    return usesSerde;
  }

  Optional<Long> rows(QueryRun run) {
    return run.value(node, Metric.ROWS);
  }

  /** The bytes that were really read, which leaves out the columns that a columnar file skips. */
  long bytesRead(QueryRun run) {
    return run.bytesReadWith(node).orElse(0L);
  }

  /** The columns that the scan returns, each with its id, as in {@code order_id#12L}. */
  List<String> output() {
    return PlanText.listAfter(node.text(), "[");
  }

  /** The columns of the table that the operator names. Only a SerDe's scan names them all. */
  List<String> namedColumns() {
    List<String> columns = new ArrayList<>(PlanText.listAfter(node.text(), "Data Cols:"));
    columns.addAll(PlanText.listAfter(node.text(), "Partition Cols:"));
    return usesSerde ? columns : output();
  }

  /** The type of each column that is read from the files. A SerDe's scan does not tell them. */
  Map<String, String> types() {
    String schema = node.detail("ReadSchema");
    Map<String, String> types = new HashMap<>();
    for (String field : PlanText.items(schema, schema.indexOf('<'), "<>()")) {
      int colon = field.indexOf(':');
      if (colon > 0) {
        types.put(field.substring(0, colon), field.substring(colon + 1));
      }
    }
    return types;
  }
}
