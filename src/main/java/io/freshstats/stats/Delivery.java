package io.freshstats.stats;

import com.google.common.base.Splitter;
import com.google.common.io.ByteStreams;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * Carries partitions' column statistics from the Spark job to the listener, in hidden parameters of
 * their table.
 *
 * <p>The job cannot store the statistics itself. The Thrift calls for column statistics would flag
 * them as accurate, and an alter of a partition would write the whole partition back.
 *
 * <p>Format 1 is what {@link #toParameters} writes, gzipped, in Base64 and in numbered parts.
 */
public final class Delivery {
  /** The most column summaries (partitions times columns) in one delivery: about 300 KB. */
  public static final int MAX_SUMMARIES = 20_000;

  /** The longest value that every schema of the metastore holds. */
  private static final int PART_LENGTH = 4000;

  private static final int MAX_BYTES = 16 << 20;
  private static final int FORMAT = 1;

  private Delivery() {}

  /**
   * Returns the table's statistics with these analyses added to those already waiting.
   *
   * @param analyses by partition name
   */
  public static Map<String, String> add(StatsParameters table, Map<String, Analysis> analyses) {
    if (analyses.isEmpty()) {
      return table.asMap();
    }
    Map<String, Analysis> all = waitingIn(table);
    all.putAll(analyses);
    Map<String, String> statistics = new HashMap<>(table.withoutDelivery().asMap());
    statistics.putAll(toParameters(all));
    return statistics;
  }

  private static Map<String, String> toParameters(Map<String, Analysis> analyses) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(bytes)))) {
      out.writeInt(FORMAT);
      out.writeInt(analyses.size());
      for (Map.Entry<String, Analysis> partition : analyses.entrySet()) {
        out.writeUTF(partition.getKey());
        write(out, partition.getValue());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> parts = new HashMap<>();
    for (String part :
        Splitter.fixedLength(PART_LENGTH)
            .split(Base64.getEncoder().encodeToString(bytes.toByteArray()))) {
      parts.put(StatsParameters.DELIVERY_PREFIX + parts.size(), part);
    }
    return parts;
  }

  private static void write(DataOutputStream out, Analysis analysis) throws IOException {
    out.writeLong(analysis.id());
    out.writeLong(analysis.filesDigest());
    out.writeLong(analysis.newestFile());
    out.writeLong(analysis.rows());
    out.writeInt(analysis.columns().size());
    for (Map.Entry<String, ColumnSummary> column : analysis.columns().entrySet()) {
      out.writeUTF(column.getKey());
      column.getValue().write(out);
    }
  }

  /**
   * Returns the analyses that wait in a table's parameters, by partition name; none if the delivery
   * is damaged or of an unknown format.
   */
  public static Map<String, Analysis> waitingIn(StatsParameters table) {
    StringBuilder text = new StringBuilder();
    for (int part = 0; table.asMap().containsKey(StatsParameters.DELIVERY_PREFIX + part); part++) {
      text.append(table.asMap().get(StatsParameters.DELIVERY_PREFIX + part));
    }
    Map<String, Analysis> analyses = new LinkedHashMap<>();
    try (InputStream unzipped =
        new GZIPInputStream(
            new ByteArrayInputStream(Base64.getDecoder().decode(text.toString())))) {
      DataInputStream in =
          new DataInputStream(new BufferedInputStream(ByteStreams.limit(unzipped, MAX_BYTES)));
      for (int left = in.readInt() == FORMAT ? in.readInt() : 0; left > 0; left--) {
        analyses.put(in.readUTF(), read(in));
      }
    } catch (IOException | IllegalArgumentException unreadable) {
      analyses.clear();
    }
    return analyses;
  }

  private static Analysis read(DataInputStream in) throws IOException {
    return Analysis.of(in.readLong(), in.readLong(), in.readLong(), in.readLong(), readColumns(in));
  }

  private static Map<String, ColumnSummary> readColumns(DataInputStream in) throws IOException {
    Map<String, ColumnSummary> columns = new TreeMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      columns.put(in.readUTF(), ColumnSummary.read(in));
    }
    return columns;
  }
}
