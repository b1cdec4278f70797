package io.freshstats.columns.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A manifest as release 0.2.0 wrote it. Such bytes lie in users' stores. */
class ReleasedManifestTest {
  private static final String FORMAT_1 =
      "H4sIAAAAAAAA/2NgYGBkgIBkIGZiYC6wNWQQ1C9OzEkt1s8vSkktKtYHCUHAagjFqAPlMwHZ3eefZkC5DNxQWo6BxbHc1hbKY2fgLLBNLzq87fD8VAYu/dSc4tTyjNSi1P9QAFXGBaVhDmKF0jxo6mCqmDJToGwRALu5sQbHAAAA";

  @Test
  void opensWhole() {
    Manifest manifest = Manifest.fromBytes(Base64.getDecoder().decode(FORMAT_1));

    assertThat(manifest.layout).isEqualTo(99);
    assertThat(manifest.distinctCounts).isEqualTo(Map.of("id", 20L));
    assertThat(manifest.partitions.keySet()).containsExactly("p=1", "p=größe");
    Manifest.Item scanned = manifest.partitions.get("p=1");
    assertThat(scanned.location()).isEqualTo("/sales/orders/p=1");
    assertThat(
            List.of(scanned.files().filesDigest(), scanned.files().size(), scanned.files().files()))
        .containsExactly(0xabL, 300L, 2L);
    assertThat(List.of(scanned.newestFile(), scanned.entryId(), scanned.delivered()))
        .containsExactly(1_700_000_000_000L, 11L, 7L);
    assertThat(scanned.header().orElseThrow().rows()).isEqualTo(30);
    assertThat(scanned.header().orElseThrow().columns()).containsExactly(0, 1);
    assertThat(manifest.partitions.get("p=größe").header()).isEmpty();
  }
}
