package io.freshstats.columns;

import com.google.auto.value.AutoValue;

/** One column's sketch as bytes. The quantiles are separate, since only histograms need them. */
@AutoValue
public abstract class SerializedSketch {
  @SuppressWarnings("mutable") // Sketches are large, so their arrays are shared and not copied.
  public abstract byte[] summary();

  /** The quantile sketch; empty if the column has none, or if it was not read. */
  @SuppressWarnings("mutable")
  public abstract byte[] quantiles();

  public static SerializedSketch of(byte[] summary, byte[] quantiles) {
    return new AutoValue_SerializedSketch(summary, quantiles);
  }
}
