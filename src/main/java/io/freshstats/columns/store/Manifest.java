package io.freshstats.columns.store;

import static java.util.Collections.emptyMap;

import com.google.auto.value.AutoValue;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * A table's partitions as its last analysis found them. With it, the analysis of a write fetches
 * and lists only the partitions that have changed.
 */
public final class Manifest {
  /** One partition. */
  @AutoValue
  public abstract static class Item {
    public static Item of(
        String location,
        Measurement files,
        long newestFile,
        long entryId,
        Optional<EntryHeader> header,
        long delivered) {
      return new AutoValue_Manifest_Item(location, files, newestFile, entryId, header, delivered);
    }

    public abstract String location();

    public abstract Measurement files();

    public abstract long newestFile();

    public abstract long entryId();

    /** The header of the partition's entry; empty until the partition has been scanned. */
    public abstract Optional<EntryHeader> header();

    /** The id of the partition's analysis that was last delivered to the listener. */
    public abstract long delivered();
  }

  public static final Manifest EMPTY = new Manifest(0, emptyMap(), emptyMap());

  private static final int FORMAT = 1;

  /** A digest of the table's columns and read options at that analysis. */
  public final long layout;

  /** The partitions, by name. */
  public final Map<String, Item> partitions;

  /**
   * The table's distinct count of each column, as of the last delivery to all partitions. It shows
   * when the counts have moved enough to need another such delivery.
   */
  public final Map<String, Long> distinctCounts;

  public Manifest(long layout, Map<String, Item> partitions, Map<String, Long> distinctCounts) {
    this.layout = layout;
    this.partitions = partitions;
    this.distinctCounts = distinctCounts;
  }

  byte[] toBytes() {
    ByteArrayDataOutput out = ByteStreams.newDataOutput();
    out.writeInt(FORMAT);
    out.writeLong(layout);
    out.writeInt(partitions.size());
    partitions.forEach(
        (name, item) -> {
          out.writeUTF(name);
          out.writeUTF(item.location());
          out.writeLong(item.files().filesDigest());
          out.writeLong(item.files().size());
          out.writeLong(item.files().files());
          out.writeLong(item.newestFile());
          out.writeLong(item.entryId());
          out.writeLong(item.header().map(EntryHeader::rows).orElse(-1L));
          out.writeUTF(item.header().map(EntryHeader::covered).orElse(""));
          out.writeLong(item.delivered());
        });
    out.writeInt(distinctCounts.size());
    distinctCounts.forEach(
        (column, count) -> {
          out.writeUTF(column);
          out.writeLong(count);
        });
    return gzip(out.toByteArray());
  }

  private static byte[] gzip(byte[] plain) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(plain);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /**
   * Returns {@link #EMPTY} if the bytes are of another format, or damaged by a concurrent write.
   */
  static Manifest fromBytes(byte[] bytes) {
    try (InputStream unzipped = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
      return read(new DataInputStream(new ByteArrayInputStream(ByteStreams.toByteArray(unzipped))));
    } catch (IOException unreadable) {
      return EMPTY;
    }
  }

  private static Manifest read(DataInputStream in) throws IOException {
    if (in.readInt() != FORMAT) {
      return EMPTY;
    }
    Manifest manifest = new Manifest(in.readLong(), new LinkedHashMap<>(), new HashMap<>());
    for (int left = in.readInt(); left > 0; left--) {
      manifest.partitions.put(
          in.readUTF(),
          Item.of(
              in.readUTF(),
              readFiles(in),
              in.readLong(),
              in.readLong(),
              readHeader(in),
              in.readLong()));
    }
    for (int left = in.readInt(); left > 0; left--) {
      manifest.distinctCounts.put(in.readUTF(), in.readLong());
    }
    return manifest;
  }

  private static Measurement readFiles(DataInputStream in) throws IOException {
    return new Measurement(in.readLong(), 0, in.readLong(), in.readLong(), RowCount.PENDING);
  }

  private static Optional<EntryHeader> readHeader(DataInputStream in) throws IOException {
    return Optional.of(new EntryHeader(in.readLong(), in.readUTF()))
        .filter(header -> header.rows() >= 0);
  }
}
