package io.freshstats.columns.store;

import com.google.common.primitives.Longs;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;

/**
 * Ends each stored value with a CRC-32. The checksum covers the value's key too, so a value that
 * has landed in another row also counts as damaged.
 */
final class Checksum {
  private Checksum() {}

  static byte[] appendTo(byte[] value, long... key) {
    return ByteBuffer.allocate(value.length + Integer.BYTES)
        .put(value)
        .putInt(of(value, key))
        .array();
  }

  /** Returns the value without its checksum; empty if the two do not match. */
  static Optional<byte[]> removeFrom(byte[] stored, long... key) {
    if (stored.length < Integer.BYTES) {
      return Optional.empty();
    }
    byte[] value = Arrays.copyOf(stored, stored.length - Integer.BYTES);
    boolean isIntact = ByteBuffer.wrap(stored).getInt(value.length) == of(value, key);
    return isIntact ? Optional.of(value) : Optional.empty();
  }

  private static int of(byte[] value, long... key) {
    CRC32 checksum = new CRC32();
    for (long part : key) {
      checksum.update(Longs.toByteArray(part));
    }
    checksum.update(value);
    return (int) checksum.getValue();
  }
}
