package io.freshstats.spark.plan;

/** What the sessions of one application keep between queries. Every part of it is bounded. */
final class ExtensionState {
  final Warnings warnings = new Warnings();
  final Freshness freshness = new Freshness();
  final PartitionSetResolver slices = new PartitionSetResolver();
  final StoredStatistics stored = new StoredStatistics(warnings);
}
