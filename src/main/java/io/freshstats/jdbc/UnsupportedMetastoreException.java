package io.freshstats.jdbc;

/** We cannot serve this metastore correctly. The message says why and what would be needed. */
public final class UnsupportedMetastoreException extends RuntimeException {
  public UnsupportedMetastoreException(String reason) {
    super(reason);
  }
}
