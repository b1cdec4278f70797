package io.freshstats.refresh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.ArgumentMatchers.matches;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.freshstats.catalog.SweepRecord;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** During a rolling upgrade, release 0.1.0 reads and writes the same record. */
class ReleasedSweepRecordTest {
  private final SweepRecord record = mock(SweepRecord.class);
  private long now;

  @Test
  void itsValuesAreUnderstoodAndWrittenAlike() throws SQLException {
    SweepLease lease = new SweepLease(record, () -> now, 60_000);
    when(record.read()).thenReturn("1:running:0a1b2c3d:7");
    assertThat(lease.tryStart()).isFalse();
    when(record.read()).thenReturn("1:done:0a1b2c3d:8");
    assertThat(lease.tryStart()).isFalse();

    now += 60_000;
    assertThat(lease.tryStart()).isTrue();
    verify(record).replace(eq("1:done:0a1b2c3d:8"), matches("^1:running:[0-9a-f]{8}:1$"));
  }
}
