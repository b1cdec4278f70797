package io.freshstats.stats;

/**
 * A 64-bit digest for detecting changes. It is not cryptographic. Fingerprints store these digests,
 * so a change to the arithmetic would change the stored format.
 *
 * <p>Digests of the members of a set are summed, which makes the result independent of the order of
 * a listing and lets one member be replaced without reading the others.
 */
public final class Digest {
  private Digest() {}

  public static long of(String text, long... numbers) {
    long digest = text.length();
    for (int i = 0; i < text.length(); i++) {
      digest = mix(digest, text.charAt(i));
    }
    for (long number : numbers) {
      digest = mix(digest, number);
    }
    return digest;
  }

  /** The output function of SplitMix64, in which every input bit reaches every output bit. */
  private static long mix(long digest, long value) {
    long bits = (digest ^ value) + 0x9e3779b97f4a7c15L;
    bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
    return bits ^ (bits >>> 31);
  }
}
