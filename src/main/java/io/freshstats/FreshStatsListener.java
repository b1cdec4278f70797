package io.freshstats;

import io.freshstats.alter.AlterGuard;
import io.freshstats.hive.ClientCall;
import io.freshstats.hive.HiveEvents;
import io.freshstats.hive.HiveObjects;
import io.freshstats.metrics.Outcomes;
import io.freshstats.schedule.DatabaseSwitches;
import io.freshstats.schedule.RefreshQueue;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.AlterPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterPartitionsEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;
import org.apache.hadoop.hive.metastore.events.DropDatabaseEvent;
import org.apache.hadoop.hive.metastore.events.DropPartitionEvent;
import org.apache.hadoop.hive.metastore.events.DropTableEvent;
import org.apache.hadoop.hive.metastore.events.InsertEvent;
import org.apache.hadoop.hive.metastore.events.LoadPartitionDoneEvent;
import org.apache.hadoop.hive.metastore.events.ReloadEvent;

/**
 * Keeps the statistics of tables and partitions true to their files. Adding it to {@code
 * hive.metastore.event.listeners} is the whole installation; {@link Hooks} adds the rest.
 *
 * <p>This class only turns events into work for the {@link RefreshQueue}. Nothing that goes wrong
 * here reaches the client, whose change has already been committed.
 *
 * <p>Older metastores lack some of the event classes. That is harmless as long as no event is
 * passed as a {@code ListenerEvent}, which would make the JVM load its class to verify this one.
 */
public final class FreshStatsListener extends MetaStoreEventListener {
  private interface Reaction {
    void run(RefreshQueue queue) throws Exception;
  }

  private static final int PARTITIONS_AT_A_TIME = 1000;

  private final Supplier<Optional<RefreshQueue>> activeQueue;
  private final Supplier<Optional<AlterGuard>> activeGuard;
  private final Supplier<Optional<DatabaseSwitches>> activeSwitches;
  private final Consumer<Object> attacher;
  private final Outcomes outcomes;
  private volatile boolean hadEvent;

  /** Called by the metastore. */
  public FreshStatsListener(Configuration configuration) {
    this(configuration, Service.shared(configuration));
  }

  private FreshStatsListener(Configuration configuration, Service service) {
    this(
        configuration,
        service::queue,
        service::alters,
        service::databases,
        event -> service.attach(event, configuration),
        service.outcomes());
    service.hooks().eventListenerBuilt();
  }

  FreshStatsListener(
      Configuration configuration,
      Supplier<Optional<RefreshQueue>> queue,
      Supplier<Optional<AlterGuard>> guard,
      Supplier<Optional<DatabaseSwitches>> switches,
      Consumer<Object> attacher,
      Outcomes outcomes) {
    super(configuration);
    this.activeQueue = queue;
    this.activeGuard = guard;
    this.activeSwitches = switches;
    this.attacher = attacher;
    this.outcomes = outcomes;
  }

  @Override
  public void onCreateDatabase(CreateDatabaseEvent event) {
    readSwitches(event, event.getStatus());
  }

  @Override
  public void onAlterDatabase(AlterDatabaseEvent event) {
    readSwitches(event, event.getStatus());
  }

  private void readSwitches(Object event, boolean succeeded) {
    react(
        event,
        succeeded,
        () -> "a database",
        queue -> activeSwitches.get().ifPresent(DatabaseSwitches::readSoon));
  }

  @Override
  public void onCreateTable(CreateTableEvent event) {
    submit(event, event.getStatus(), event::getTable, () -> HiveEvents.ofCreate(event.getTable()));
  }

  @Override
  public void onAlterTable(AlterTableEvent event) {
    react(
        event,
        event.getStatus(),
        () -> HiveObjects.name(event.getNewTable()),
        queue -> {
          TableName oldName = HiveObjects.name(event.getOldTable());
          if (!oldName.equals(HiveObjects.name(event.getNewTable()))) {
            queue.cancel(oldName);
          }
          boolean endsWrite = activeGuard.get().filter(AlterGuard::takeEndOfWrite).isPresent();
          StatsParameters sent = HiveObjects.statistics(event.getNewTable());
          // A client may have dropped our parameters from the table, and not from its partitions.
          StatsParameters statistics =
              sent.isFingerprinted() ? sent : HiveObjects.statistics(event.getOldTable());
          enqueue(
              queue,
              HiveEvents.ofAlter(event.getOldTable(), event.getNewTable(), endsWrite),
              statistics);
        });
  }

  @Override
  public void onDropTable(DropTableEvent event) {
    react(
        event,
        event.getStatus(),
        () -> HiveObjects.name(event.getTable()),
        queue -> queue.cancel(HiveObjects.name(event.getTable())));
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) {
    submit(
        event,
        event.getStatus(),
        event::getTable,
        () -> HiveEvents.ofPartitions(event.getTable(), event.getPartitionIterator()));
  }

  /** The old partition counts too, because a rename drops it. */
  @Override
  public void onAlterPartition(AlterPartitionEvent event) {
    submit(
        event,
        event.getStatus(),
        event::getTable,
        () ->
            HiveEvents.ofPartitions(
                event.getTable(),
                Arrays.asList(event.getOldPartition(), event.getNewPartition()).iterator()));
  }

  @Override
  public void onAlterPartitions(AlterPartitionsEvent event) {
    react(
        event,
        event.getStatus(),
        () -> HiveObjects.name(event.getTable()),
        queue -> {
          Iterator<List<Partition>> batches = event.getNewPartsIterator(PARTITIONS_AT_A_TIME);
          while (batches.hasNext()) {
            enqueue(
                queue,
                HiveEvents.ofPartitions(event.getTable(), batches.next().iterator()),
                HiveObjects.statistics(event.getTable()));
          }
        });
  }

  @Override
  public void onDropPartition(DropPartitionEvent event) {
    submit(
        event,
        event.getStatus(),
        event::getTable,
        () -> HiveEvents.ofPartitions(event.getTable(), event.getPartitionIterator()));
  }

  @Override
  public void onLoadPartitionDone(LoadPartitionDoneEvent event) {
    submit(
        event,
        event.getStatus(),
        event::getTable,
        () -> HiveEvents.ofSpec(event.getTable(), event.getPartitionName()));
  }

  @Override
  public void onInsert(InsertEvent event) {
    react(
        event,
        event.getStatus(),
        () -> HiveEvents.tableOf(event),
        queue -> enqueue(queue, HiveEvents.ofInsert(event), HiveEvents.statisticsOf(event)));
  }

  @Override
  public void onReload(ReloadEvent event) {
    submit(
        event,
        event.getStatus(),
        event::getTableObj,
        () -> HiveEvents.ofReload(event, event.getTableObj(), event.getPartitionObj()));
  }

  @Override
  public void onDropDatabase(DropDatabaseEvent event) {
    react(
        event,
        event.getStatus(),
        () -> event.getDatabase().getName(),
        queue -> queue.cancelAll(tablesOf(event.getDatabase())));
  }

  private static Predicate<TableName> tablesOf(Database database) {
    String catalog = HiveObjects.catalogOf(database);
    return table -> table.isIn(catalog, database.getName());
  }

  /** Hands the change that an event stands for to the queue, if it stands for any. */
  private void submit(
      Object event,
      boolean succeeded,
      Supplier<Table> table,
      Callable<Optional<TableChange>> change) {
    react(
        event,
        succeeded,
        () -> HiveObjects.name(table.get()),
        queue -> enqueue(queue, change.call(), HiveObjects.statistics(table.get())));
  }

  /** Queues a change, unless its database is switched off and its table has nothing of ours. */
  private void enqueue(
      RefreshQueue queue, Optional<TableChange> change, StatsParameters statistics) {
    Optional<DatabaseSwitches> switches = activeSwitches.get();
    if (change.isPresent()
        && (!switches.isPresent() || switches.get().concernsUs(change.get().table(), statistics))) {
      queue.submit(change.get(), ClientCall::claimWait);
    }
  }

  /** Adds our other hooks to the metastore's handler, at the first event. */
  private void attachOnce(Object event) {
    if (!hadEvent) {
      attacher.accept(event);
      hadEvent = true;
    }
  }

  /** Runs a reaction if the client's call succeeded and FreshStats is active. It never throws. */
  private void react(Object event, boolean succeeded, Callable<Object> about, Reaction reaction) {
    try {
      attachOnce(event);
      Optional<RefreshQueue> queue = activeQueue.get();
      if (succeeded && queue.isPresent()) {
        reaction.run(queue.get());
      }
    } catch (Throwable failure) {
      outcomes.errorInCall(about, failure);
    }
  }
}
