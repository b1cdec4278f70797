package io.freshstats.formats.io;

import java.io.IOException;
import java.io.InputStream;

/**
 * The bytes of one file. The file is opened at the first read, and the source's creator closes it.
 */
public interface Source {
  /** The last part of the file's path, whose suffix names its compression. */
  String name();

  /** The file's length when its directory was listed. */
  long length();

  /** Reads one range, in one request to the file system. */
  void readFully(long position, byte[] buffer, int offset, int length) throws IOException;

  /**
   * The bytes from {@code position} up to {@link #length}, unbuffered. Skipping seeks. Only the
   * latest stream of a source may be used, and closing a stream does nothing.
   */
  InputStream streamFrom(long position) throws IOException;

  /**
   * Tells the source that its reader is waiting for memory, so that the pause is not taken for a
   * file system that hangs.
   *
   * @throws IOException if the file is no longer wanted
   */
  default void keepAlive() throws IOException {}
}
