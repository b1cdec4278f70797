package io.freshstats;

import static io.freshstats.testing.Client.partitionOf;
import static io.freshstats.testing.Client.partitionedTable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import io.freshstats.hive.HiveEvents;
import io.freshstats.metrics.Outcomes;
import io.freshstats.schedule.RefreshQueue;
import io.freshstats.stats.Cause;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import io.freshstats.testing.FakeClock;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AlterPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.metastore.events.LoadPartitionDoneEvent;
import org.junit.jupiter.api.Test;
import org.mockito.ArgumentCaptor;

class FreshStatsListenerTest {
  private final RefreshQueue queue = mock(RefreshQueue.class);
  private final Outcomes outcomes = new Outcomes(new FakeClock());
  private final FreshStatsListener listener =
      new FreshStatsListener(
          new Configuration(false),
          () -> Optional.of(queue),
          Optional::empty,
          Optional::empty,
          event -> {},
          outcomes);
  private final Table table = partitionedTable("Sales.Orders", "/orders");
  private final ArgumentCaptor<TableChange> change = ArgumentCaptor.forClass(TableChange.class);

  @Test
  void aFailedCallIsIgnored() {
    listener.onCreateTable(new CreateTableEvent(table, false, null, false));
    verifyNoInteractions(queue);
  }

  @Test
  void nothingThrownReachesTheClient() {
    doThrow(new NoSuchMethodError("injected")).when(queue).submit(any(), any());
    listener.onCreateTable(new CreateTableEvent(table, true, null, false));

    CreateTableEvent unreadable = mock(CreateTableEvent.class);
    when(unreadable.getStatus()).thenReturn(true);
    when(unreadable.getTable()).thenThrow(new IllegalStateException("injected"));
    listener.onCreateTable(unreadable);
    assertThat(outcomes.snapshot()).containsEntry("error", 2L);
  }

  @Test
  void aRenameMovesTheWorkToTheNewName() {
    Table renamed = partitionedTable("archive.orders", "/orders");
    listener.onAlterTable(new AlterTableEvent(table, renamed, false, true, null, null, false));
    verify(queue).cancel(TableName.of("hive", "sales", "orders"));
    verify(queue).submit(change.capture(), any());
    assertThat(change.getValue().table()).hasToString("archive.orders");
  }

  @Test
  void aRenamedPartitionIsRefreshedUnderBothNames() {
    listener.onAlterPartition(
        new AlterPartitionEvent(
            partitionOf(table, "a/b"), partitionOf(table, "c"), table, false, true, null, null));
    verify(queue).submit(change.capture(), any());
    assertThat(change.getValue().partitions()).containsExactly("p=a%2Fb", "p=c");
  }

  @Test
  void aLoadThatNamesNoPartitionMeansTheWholeTable() {
    listener.onLoadPartitionDone(
        new LoadPartitionDoneEvent(true, table, Map.of("other", "1"), null));
    verify(queue).submit(change.capture(), any());
    assertThat(change.getValue().partitions()).isEmpty();
  }

  @Test
  void anAlterIsOfMetadataAloneIfItChangesSomethingAndThatIsNotAboutFiles() {
    table.putToParameters("freshstats.fingerprint", "1:a:b:10:1:1:0");
    table.putToParameters("spark.sql.statistics.totalSize", "10");
    assertThat(causeOfAlter(it -> it.putToParameters("comment", "new"))).isEqualTo(Cause.METADATA);
    assertThat(causeOfAlter(it -> it.putToParameters("transient_lastDdlTime", "7")))
        .isEqualTo(Cause.DDL);
    assertThat(causeOfAlter(it -> it.getSd().setLocation("/moved"))).isEqualTo(Cause.DDL);
    assertThat(causeOfAlter(it -> it.putToParameters("freshstats.enabled", "false")))
        .isEqualTo(Cause.DDL);
    assertThat(causeOfAlter(it -> it.putToParameters("spark.sql.statistics.numRows", "1")))
        .isEqualTo(Cause.ANALYSIS);
    assertThat(causeOfAlter(it -> it.putToParameters("numFiles", "2"))).isEqualTo(Cause.DDL);

    table.putToParameters("freshstats.fingerprint", "1:0:b:0:0:0:0");
    table.putToParameters("spark.sql.statistics.totalSize", "0");
    assertThat(
            causeOfAlter(it -> it.getParameters().remove("spark.sql.statistics.totalSize"))
                .isKnownChange())
        .as("Spark's first write to an empty table")
        .isTrue();
  }

  private Cause causeOfAlter(Consumer<Table> alter) {
    Table altered = table.deepCopy();
    alter.accept(altered);
    return HiveEvents.ofAlter(table, altered, /* endsWrite= */ false).orElseThrow().cause();
  }
}
