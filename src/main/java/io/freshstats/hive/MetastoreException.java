package io.freshstats.hive;

import org.jspecify.annotations.Nullable;

/** A call to a running metastore has failed. The message gives the cause and the next step. */
public class MetastoreException extends RuntimeException {
  /** The metastore refused one call, and may well answer the next. */
  public static final class Refused extends MetastoreException {
    Refused(String message, Throwable cause) {
      super(message, cause);
    }
  }

  MetastoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
