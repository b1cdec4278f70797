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
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Tuple2;

/**
 * Runs on the executors, and turns what one task reads into one entry for each input of the scan.
 * It takes rows, or the batches of a columnar reader.
 */
final class RowSketcher implements PairFlatMapFunction<Iterator<Object>, Integer, byte[]> {

  private final Column[] columns;
  private final int[] fields;
  private final int numberField;

  /**
   * Prepares for rows of a certain shape.
   *
   * @param fields the position of each column in a row
   * @param numberField the position of the number of the row's input; negative if there is only one
   *     input
   */
  RowSketcher(List<Column> columns, int[] fields, int numberField) {
    this.columns = columns.toArray(new Column[0]);
    this.fields = fields;
    this.numberField = numberField;
  }

  @Override
  public Iterator<Tuple2<Integer, byte[]>> call(Iterator<Object> rowsOrBatches) {
    Task task = new Task();
    while (rowsOrBatches.hasNext()) {
      Object next = rowsOrBatches.next();
      if (next instanceof ColumnarBatch) {
        task.add((ColumnarBatch) next);
      } else {
        task.add((InternalRow) next);
      }
    }
    task.finishInput();
    return task.entries.entrySet().stream()
        .map(entry -> new Tuple2<>(entry.getKey(), entry.getValue()))
        .iterator();
  }

  static byte[] merge(byte[] one, byte[] other) {
    return new SketchUnion().add(Entry.fromBytes(one)).add(Entry.fromBytes(other)).pack().toBytes();
  }

  Entry entryWithoutRows() {
    return new Task().pack();
  }

  /**
   * The state of one task. Rows arrive file by file, so one set of collectors is enough: it is
   * packed and replaced whenever the input changes.
   */
  private final class Task {
    final Map<Integer, byte[]> entries = new HashMap<>();
    private Collector[] collectors = newCollectors();
    private int input;
    private long rows;

    void add(InternalRow row) {
      turnToInputOf(row);
      rows++;
      for (int i = 0; i < columns.length; i++) {
        columns[i].collect(row, fields[i], 1, collectors[i]);
      }
    }

    /**
     * A batch is of one file. Taking a column at a time keeps its sketch in the processor's cache.
     */
    void add(ColumnarBatch batch) {
      if (batch.numRows() == 0) {
        return;
      }
      turnToInputOf(batch.getRow(0));
      rows += batch.numRows();
      for (int i = 0; i < columns.length; i++) {
        for (int row = 0; row < batch.numRows(); row++) {
          columns[i].collect(batch.getRow(row), fields[i], 1, collectors[i]);
        }
      }
    }

    private void turnToInputOf(InternalRow row) {
      int number = numberField < 0 ? 0 : row.getInt(numberField);
      if (number != input) {
        finishInput();
        input = number;
      }
    }

    void finishInput() {
      if (rows > 0) {
        entries.merge(input, pack().toBytes(), RowSketcher::merge);
        collectors = newCollectors();
        rows = 0;
      }
    }

    private Collector[] newCollectors() {
      return Arrays.stream(columns).map(Column::newCollector).toArray(Collector[]::new);
    }

    Entry pack() {
      Map<Long, SerializedSketch> serialized = new HashMap<>();
      for (int i = 0; i < columns.length; i++) {
        serialized.put(columns[i].id(), collectors[i].pack());
      }
      return Entry.of(rows, serialized);
    }
  }
}
