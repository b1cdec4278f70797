package io.freshstats.columns;

/** One column's sketch as bytes. The quantiles are apart, because only histograms need them. */
public final class SerializedSketch {
  private final byte[] summary;
  private final byte[] quantiles;

  /** Takes the arrays over. The quantiles are no bytes for a column that has none. */
  public SerializedSketch(byte[] summary, byte[] quantiles) {
    this.summary = summary;
    this.quantiles = quantiles;
  }

  public byte[] summary() {
    return summary;
  }

  public byte[] quantiles() {
    return quantiles;
  }
}
