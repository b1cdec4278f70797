package io.freshstats.jdbc;

/** FreshStats cannot work safely with this metastore. The message says why, and what is needed. */
public final class UnsupportedMetastoreException extends RuntimeException {
  public UnsupportedMetastoreException(String reason) {
    super(reason);
  }
}
