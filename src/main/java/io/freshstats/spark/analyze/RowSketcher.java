package io.freshstats.spark.analyze;

import io.freshstats.columns.Collector;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.columns.SketchUnion;
import io.freshstats.spark.shim.Column;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.function.PairFlatMapFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import scala.Tuple2;

/** Runs on the executors, and turns one task's rows into one entry for each input of the scan. */
final class RowSketcher implements PairFlatMapFunction<Iterator<InternalRow>, Integer, byte[]> {
  private final Column[] columns;
  private final boolean numbered;

  /** Expects rows with these columns, followed by their input's number if {@code numbered}. */
  RowSketcher(List<Column> columns, boolean numbered) {
    this.columns = columns.toArray(new Column[0]);
    this.numbered = numbered;
  }

  /**
   * Sketches the rows. They arrive file by file, so one set of collectors is enough: it is packed
   * and replaced whenever the input changes.
   */
  @Override
  public Iterator<Tuple2<Integer, byte[]>> call(Iterator<InternalRow> rows) {
    Map<Integer, byte[]> entries = new HashMap<>();
    Collector[] collectors = newCollectors();
    int input = 0;
    long count = 0;
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      int number = numbered ? row.getInt(columns.length) : 0;
      if (number != input && count > 0) {
        entries.merge(input, pack(collectors, count).toBytes(), RowSketcher::merge);
        collectors = newCollectors();
        count = 0;
      }
      input = number;
      count++;
      for (int i = 0; i < columns.length; i++) {
        columns[i].collect(row, i, 1, collectors[i]);
      }
    }
    if (count > 0) {
      entries.merge(input, pack(collectors, count).toBytes(), RowSketcher::merge);
    }
    return entries.entrySet().stream()
        .map(entry -> new Tuple2<>(entry.getKey(), entry.getValue()))
        .iterator();
  }

  static byte[] merge(byte[] one, byte[] other) {
    return new SketchUnion().add(Entry.fromBytes(one)).add(Entry.fromBytes(other)).pack().toBytes();
  }

  Entry entryWithoutRows() {
    return pack(newCollectors(), 0);
  }

  private Collector[] newCollectors() {
    return Arrays.stream(columns).map(Column::newCollector).toArray(Collector[]::new);
  }

  private Entry pack(Collector[] collectors, long rows) {
    Map<Long, SerializedSketch> serialized = new HashMap<>();
    for (int i = 0; i < columns.length; i++) {
      serialized.put(columns[i].id(), collectors[i].pack());
    }
    return Entry.of(rows, serialized);
  }
}
