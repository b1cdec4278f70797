package io.freshstats.spark.optimizer;

/** The store is slow, down or of another format. */
final class StoreUnavailableException extends IllegalStateException {
  StoreUnavailableException(String message) {
    super(message);
  }
}
