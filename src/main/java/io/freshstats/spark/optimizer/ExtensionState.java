package io.freshstats.spark.optimizer;

import com.google.common.base.Ticker;

/** What the sessions of one application keep between queries. All of it is bounded. */
final class ExtensionState {
  private final Ticker ticker = Ticker.systemTicker();

  final Warnings warnings = new Warnings();
  final TableCache tables = new TableCache(ticker);
  final SessionEffects effects = new SessionEffects(tables, ticker);
  final PartitionSetResolver resolver = new PartitionSetResolver(ticker);
  final StoreReader store = new StoreReader(warnings, ticker);
}
