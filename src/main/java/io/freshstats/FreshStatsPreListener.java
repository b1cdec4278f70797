package io.freshstats;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;

import io.freshstats.alter.Stamp;
import io.freshstats.hive.ClientCall;
import io.freshstats.hive.Handler;
import io.freshstats.hive.HiveObjects;
import io.freshstats.hive.RawStores;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StoredTable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.PreCreateTableEvent;
import org.apache.hadoop.hive.metastore.events.PreEventContext;
import org.apache.hadoop.hive.metastore.events.PreReadTableEvent;
import org.jspecify.annotations.Nullable;

/**
 * Prepares the copy of a table that a client reads: checks a small table against its files, and
 * stamps the copy so that a later write-back can be recognized.
 *
 * <p>{@link FreshStatsListener} attaches this listener at its first event. Listing it last in
 * {@code hive.metastore.pre.event.listeners} also covers the time before that event. It runs on the
 * client's thread, touches no file there, and never fails a call.
 */
public final class FreshStatsPreListener extends MetaStorePreEventListener {
  /** What this listener needs of its handler, found at the first pre-event. */
  private static final class Attachment {
    final Handler handler;
    final boolean guardsAlters;
    final List<MetaStorePreEventListener> authorizers;

    Attachment(Handler handler, boolean guardsAlters, List<MetaStorePreEventListener> authorizers) {
      this.handler = handler;
      this.guardsAlters = guardsAlters;
      this.authorizers = authorizers;
    }
  }

  private final Service service;
  private volatile @Nullable Attachment attachment;

  /** Called by the metastore. */
  public FreshStatsPreListener(Configuration configuration) {
    this(configuration, Service.shared(configuration));
    service.hooks().preListenerBuilt(configuration);
  }

  FreshStatsPreListener(Configuration configuration, Service service) {
    super(configuration);
    this.service = service;
  }

  @Override
  public void onEvent(PreEventContext event) {
    try {
      Optional<Components> active = service.intercepting();
      if (!active.isPresent()) {
        return;
      }
      Attachment attached = attachOnce(event, active.get());
      if (event instanceof PreReadTableEvent && ClientCall.returnsTable()) {
        onRead(((PreReadTableEvent) event).getTable(), active.get(), attached);
      } else if (event instanceof PreCreateTableEvent) {
        Stamp.removeFrom(((PreCreateTableEvent) event).getTable());
      }
    } catch (Throwable failure) {
      service.outcomes().errorInCall(() -> "the pre-event " + event.getEventType(), failure);
    }
  }

  private Attachment attachOnce(PreEventContext event, Components active) {
    Attachment attached = attachment;
    if (attached == null) {
      Handler handler = Handler.of(event);
      boolean complete = service.attach(event, getConf());
      boolean asks = complete && active.settings.askAuthorizers();
      attached =
          new Attachment(
              handler, complete, asks ? active.permissions.authorizersOf(handler) : emptyList());
      attachment = attached;
    }
    return attached;
  }

  /** Gives a reader's copy of a table the statistics that this reader should see, and a stamp. */
  private static void onRead(Table table, Components active, Attachment attached)
      throws IOException {
    StoredTable copy = HiveObjects.table(table, emptyMap());
    if (active.settings.eligibility().skipWithoutDatabase(copy).isPresent()
        || !active.databases.concernsUs(copy.name(), copy.target().statistics())) {
      return;
    }

    StatsParameters shown = active.reads.check(copy);
    if (!attached.authorizers.isEmpty()) {
      StatsParameters unsized = StatsPolicy.withoutOurSize(copy.target().withStatistics(shown));
      if (!unsized.equals(shown)
          && active.permissions.refusesAlter(table, attached.handler, attached.authorizers)) {
        shown = unsized;
      }
    }
    HiveObjects.replaceStatistics(table, copy.target().statistics(), shown);
    if (attached.guardsAlters) {
      RawStores.restoreMissingColumns(table, attached.handler::store);
      Stamp.putOn(table);
    }
  }
}
