package io.freshstats;

import io.freshstats.hive.Change;
import io.freshstats.hive.HiveObjects;
import io.freshstats.refresh.Outcomes;
import io.freshstats.refresh.Scheduler;
import io.freshstats.stats.TableName;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.AlterPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterPartitionsEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.metastore.events.DropDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.DropPartitionEvent;
import org.apache.hadoop.hive.metastore.events.DropTableEvent;
import org.apache.hadoop.hive.metastore.events.InsertEvent;
import org.apache.hadoop.hive.metastore.events.LoadPartitionDoneEvent;
import org.apache.hadoop.hive.metastore.events.ReloadEvent;

/**
 * Keeps the statistics of tables and partitions true to their files. Add it to {@code
 * hive.metastore.event.listeners}.
 *
 * <p>This class only turns events into work for the {@link Scheduler}. Nothing that goes wrong here
 * reaches the client, whose change has already been committed.
 *
 * <p>Older metastores lack some of the event classes. That is harmless as long as no event is
 * passed as a {@code ListenerEvent}, which would make the JVM load its class to verify this one.
 */
public final class FreshStatsListener extends MetaStoreEventListener {
  private interface Reaction {
    void run(Scheduler scheduler) throws MetaException;
  }

  private static final int PARTITIONS_AT_A_TIME = 1000;

  private final Supplier<Optional<Scheduler>> activeScheduler;
  private final Outcomes outcomes;

  /** Called by the metastore. */
  public FreshStatsListener(Configuration configuration) {
    this(configuration, Service.shared(configuration));
  }

  private FreshStatsListener(Configuration configuration, Service service) {
    this(configuration, service::scheduler, service.outcomes());
  }

  FreshStatsListener(
      Configuration configuration, Supplier<Optional<Scheduler>> scheduler, Outcomes outcomes) {
    super(configuration);
    this.activeScheduler = scheduler;
    this.outcomes = outcomes;
  }

  @Override
  public void onCreateTable(CreateTableEvent event) {
    react(
        event.getStatus(),
        () -> HiveObjects.name(event.getTable()),
        scheduler -> scheduler.refreshAndWait(Change.ofTable(event.getTable())));
  }

  @Override
  public void onAlterTable(AlterTableEvent event) {
    react(
        event.getStatus(),
        () -> HiveObjects.name(event.getNewTable()),
        scheduler -> {
          Change change = Change.ofAlter(event.getOldTable(), event.getNewTable());
          TableName oldName = HiveObjects.name(event.getOldTable());
          if (!oldName.equals(change.table())) {
            scheduler.cancel(oldName);
          }
          scheduler.refreshAndWait(change);
        });
  }

  @Override
  public void onDropTable(DropTableEvent event) {
    react(
        event.getStatus(),
        () -> HiveObjects.name(event.getTable()),
        scheduler -> scheduler.cancel(HiveObjects.name(event.getTable())));
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) {
    react(
        event.getStatus(),
        () -> HiveObjects.name(event.getTable()),
        scheduler -> {
          Change change = Change.ofPartitions(event.getTable(), event.getPartitionIterator());
          if (change.bringsFirstFiles()) {
            // An empty table has no size, so Spark will not end this write with an alter.
            scheduler.refreshAndWait(change);
          } else {
            scheduler.enqueue(change);
          }
        });
  }

  /** The old partition counts too, because a rename drops it. */
  @Override
  public void onAlterPartition(AlterPartitionEvent event) {
    partitionsChanged(
        event.getStatus(),
        event::getTable,
        () -> Arrays.asList(event.getOldPartition(), event.getNewPartition()).iterator());
  }

  @Override
  public void onAlterPartitions(AlterPartitionsEvent event) {
    react(
        event.getStatus(),
        () -> HiveObjects.name(event.getTable()),
        scheduler -> {
          Iterator<List<Partition>> batches = event.getNewPartsIterator(PARTITIONS_AT_A_TIME);
          while (batches.hasNext()) {
            scheduler.enqueue(Change.ofPartitions(event.getTable(), batches.next().iterator()));
          }
        });
  }

  @Override
  public void onDropPartition(DropPartitionEvent event) {
    partitionsChanged(event.getStatus(), event::getTable, event::getPartitionIterator);
  }

  @Override
  public void onLoadPartitionDone(LoadPartitionDoneEvent event) {
    react(
        event.getStatus(),
        () -> HiveObjects.name(event.getTable()),
        scheduler -> scheduler.enqueue(Change.ofSpec(event.getTable(), event.getPartitionName())));
  }

  @Override
  public void onInsert(InsertEvent event) {
    react(
        event.getStatus(),
        () -> Change.ofInsert(event).table(),
        scheduler -> scheduler.enqueue(Change.ofInsert(event)));
  }

  @Override
  public void onReload(ReloadEvent event) {
    react(
        event.getStatus(),
        () -> HiveObjects.name(event.getTableObj()),
        scheduler ->
            scheduler.enqueue(
                Change.ofReload(event, event.getTableObj(), event.getPartitionObj())));
  }

  @Override
  public void onAlterDatabase(AlterDatabaseEvent event) {
    react(
        event.getStatus(),
        () -> event.getOldDatabase().getName(),
        scheduler -> {
          String newName = event.getNewDatabase().getName();
          if (newName != null && !newName.equalsIgnoreCase(event.getOldDatabase().getName())) {
            scheduler.redirect(tablesOf(event.getOldDatabase()), newName);
          }
        });
  }

  @Override
  public void onDropDatabase(DropDatabaseEvent event) {
    react(
        event.getStatus(),
        () -> event.getDatabase().getName(),
        scheduler -> scheduler.cancelAll(tablesOf(event.getDatabase())));
  }

  private static Predicate<TableName> tablesOf(Database database) {
    String catalog = HiveObjects.catalogOf(database);
    return table -> table.isIn(catalog, database.getName());
  }

  private void partitionsChanged(
      boolean succeeded, Supplier<Table> table, Supplier<Iterator<Partition>> partitions) {
    react(
        succeeded,
        () -> HiveObjects.name(table.get()),
        scheduler -> scheduler.enqueue(Change.ofPartitions(table.get(), partitions.get())));
  }

  private void react(boolean succeeded, Callable<Object> subject, Reaction reaction) {
    try {
      Optional<Scheduler> scheduler = activeScheduler.get();
      if (succeeded && scheduler.isPresent()) {
        reaction.run(scheduler.get());
      }
    } catch (Throwable failure) {
      try {
        outcomes.error(nameOf(subject), failure);
      } catch (Throwable evenLoggingFailed) {
        // Memory has run out. The client's call must still succeed, and the sweep will make up.
      }
    }
  }

  private static String nameOf(Callable<Object> subject) {
    try {
      return String.valueOf(subject.call());
    } catch (Throwable sameFailureAgain) {
      return "an event that could not be read";
    }
  }
}
