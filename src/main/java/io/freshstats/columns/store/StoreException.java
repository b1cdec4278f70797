package io.freshstats.columns.store;

/** The store cannot be used. The message names it, and holds no password. */
public final class StoreException extends RuntimeException {
  StoreException(String message) {
    super(message);
  }
}
