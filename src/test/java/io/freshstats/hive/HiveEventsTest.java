package io.freshstats.hive;

import static io.freshstats.stats.StatsParameters.ANALYSIS_NOTE;
import static io.freshstats.testing.Client.partitionedTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.stats.Cause;
import io.freshstats.stats.TableChange;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Test;

class HiveEventsTest {
  @Test
  void aChangeOfTheJobsNoteAloneHasNoPartitionListed() {
    Table before = partitionedTable("t", "/data");
    Table after = before.deepCopy();
    after.putToParameters(ANALYSIS_NOTE, "1:1:2:3:4:5");
    assertThat(HiveEvents.ofAlter(before, after, false).map(TableChange::cause))
        .contains(Cause.PUBLICATION);

    after.getSd().setLocation("/elsewhere");
    assertThat(HiveEvents.ofAlter(before, after, false).map(TableChange::cause))
        .contains(Cause.DDL);
  }
}
