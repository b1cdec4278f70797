package io.freshstats.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.anyString;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.ArgumentMatchers.matches;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.freshstats.testing.FakeClock;
import org.junit.jupiter.api.Test;

/** During a rolling upgrade, release 0.1.0 reads and writes the same record. */
class ReleasedSweepRecordTest {
  private final SweepCatalog catalog = mock(SweepCatalog.class);
  private final FakeClock clock = new FakeClock();

  @Test
  void itsValuesAreUnderstoodAndWrittenAlike() throws Exception {
    SweepLease lease = new SweepLease(catalog, clock, 60_000);
    when(catalog.replaceLease(anyString(), anyString())).thenReturn(true);
    when(catalog.lease()).thenReturn("1:running:0a1b2c3d:7");
    assertThat(lease.tryStart()).isFalse();
    when(catalog.lease()).thenReturn("1:done:0a1b2c3d:8");
    assertThat(lease.tryStart()).isFalse();

    clock.advance(60_000);
    assertThat(lease.tryStart()).isTrue();
    verify(catalog).replaceLease(eq("1:done:0a1b2c3d:8"), matches("^1:running:[0-9a-f]{8}:1$"));
  }
}
