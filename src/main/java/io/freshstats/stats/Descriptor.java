package io.freshstats.stats;

import org.jspecify.annotations.Nullable;

/** What we need of Hive's storage descriptor. A field that the catalog lacks is empty text. */
public final class Descriptor {
  final String location;
  final String inputFormat;
  public final String serde;

  public Descriptor(
      @Nullable String location, @Nullable String inputFormat, @Nullable String serde) {
    this.location = location == null ? "" : location;
    this.inputFormat = inputFormat == null ? "" : inputFormat;
    this.serde = serde == null ? "" : serde;
  }
}
