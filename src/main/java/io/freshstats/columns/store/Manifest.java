package io.freshstats.columns.store;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import io.freshstats.columns.ReadConditions;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * A table as its last complete analysis found it. The manifest only saves work and explains it, so
 * a manifest that is lost or damaged does no harm. It has three uses:
 *
 * <ul>
 *   <li>The analysis of a write fetches and lists only the partitions that have changed.
 *   <li>An analysis can say which condition has changed, when it must scan files again.
 *   <li>An analysis knows which partitions' statistics have reached the metastore.
 * </ul>
 */
@AutoValue
public abstract class Manifest {
  /** One partition. */
  @AutoValue
  public abstract static class Item {
    public static Item of(
        String location,
        Measurement files,
        long newestFile,
        long entryId,
        long rows,
        long delivered,
        boolean awaitsDelivery) {
      return new AutoValue_Manifest_Item(
          location, files, newestFile, entryId, rows, delivered, awaitsDelivery);
    }

    public abstract String location();

    public abstract Measurement files();

    public abstract long newestFile();

    public abstract long entryId();

    public abstract long rows();

    /** The id of the analysis that the partition was last seen to have in the metastore, or 0. */
    public abstract long delivered();

    /** Whether a newer analysis has been sent to the metastore, or is still to be sent. */
    public abstract boolean awaitsDelivery();
  }

  public static final Manifest EMPTY =
      builder()
          .layout(0)
          .rowConditions(ReadConditions.NONE)
          .columns(ImmutableMap.of())
          .partitions(ImmutableMap.of())
          .deliveredCounts(ImmutableMap.of())
          .verifiedPartitions(0)
          .build();

  private static final int FORMAT = 2;

  /**
   * A digest of the table's directory and definition. The items hold only while that is the same.
   */
  public abstract long layout();

  /** The conditions under which the table's rows were read. */
  public abstract ReadConditions rowConditions();

  /** The data columns that every partition has a sketch of, by name, and how each was read. */
  public abstract ImmutableMap<String, ReadConditions> columns();

  /** The partitions, by name. */
  public abstract ImmutableMap<String, Item> partitions();

  /**
   * The table's distinct count of each column, as of the last delivery to all partitions. It shows
   * when the counts have moved enough to need another such delivery.
   */
  public abstract ImmutableMap<String, Long> deliveredCounts();

  /** The position at which the next run of the job goes on to verify checksums. */
  public abstract int verifiedPartitions();

  public static Builder builder() {
    return new AutoValue_Manifest.Builder();
  }

  /** Sets the values above. */
  @AutoValue.Builder
  public interface Builder {
    Builder layout(long layout);

    Builder rowConditions(ReadConditions conditions);

    Builder columns(Map<String, ReadConditions> columns);

    Builder partitions(Map<String, Item> partitions);

    Builder deliveredCounts(Map<String, Long> counts);

    Builder verifiedPartitions(int position);

    Manifest build();
  }

  byte[] toBytes() {
    ByteArrayDataOutput out = ByteStreams.newDataOutput();
    out.writeInt(FORMAT);
    out.writeLong(layout());
    rowConditions().writeTo(out);
    writeMap(out, columns(), conditions -> conditions.writeTo(out));
    writeMap(out, partitions(), item -> writeItem(out, item));
    writeMap(out, deliveredCounts(), out::writeLong);
    out.writeInt(verifiedPartitions());
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream zip = new GZIPOutputStream(zipped)) {
      zip.write(out.toByteArray());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return zipped.toByteArray();
  }

  private static <T> void writeMap(ByteArrayDataOutput out, Map<String, T> map, Consumer<T> write) {
    out.writeInt(map.size());
    map.forEach(
        (name, value) -> {
          out.writeUTF(name);
          write.accept(value);
        });
  }

  private static void writeItem(ByteArrayDataOutput out, Item item) {
    out.writeUTF(item.location());
    out.writeLong(item.files().filesDigest());
    out.writeLong(item.files().size());
    out.writeLong(item.files().files());
    out.writeLong(item.newestFile());
    out.writeLong(item.entryId());
    out.writeLong(item.rows());
    out.writeLong(item.delivered());
    out.writeBoolean(item.awaitsDelivery());
  }

  /** Returns {@link #EMPTY} if the bytes are of another format, or fail gzip's checksum. */
  static Manifest fromBytes(byte[] bytes) {
    try (InputStream unzipped = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
      DataInputStream in =
          new DataInputStream(new ByteArrayInputStream(ByteStreams.toByteArray(unzipped)));
      if (in.readInt() != FORMAT) {
        return EMPTY;
      }
      return builder()
          .layout(in.readLong())
          .rowConditions(ReadConditions.readFrom(in))
          .columns(readMap(in, ReadConditions::readFrom))
          .partitions(readMap(in, Manifest::readItem))
          .deliveredCounts(readMap(in, DataInputStream::readLong))
          .verifiedPartitions(in.readInt())
          .build();
    } catch (IOException unreadable) {
      return EMPTY;
    }
  }

  private interface ValueReader<T> {
    T read(DataInputStream in) throws IOException;
  }

  private static <T> Map<String, T> readMap(DataInputStream in, ValueReader<T> reader)
      throws IOException {
    Map<String, T> map = new LinkedHashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      map.put(in.readUTF(), reader.read(in));
    }
    return map;
  }

  private static Item readItem(DataInputStream in) throws IOException {
    return Item.of(
        in.readUTF(),
        new Measurement(in.readLong(), 0, in.readLong(), in.readLong(), RowCount.PENDING),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readLong(),
        in.readBoolean());
  }
}
