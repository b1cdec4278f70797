package io.freshstats.alter;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import io.freshstats.hive.Handler;
import io.freshstats.hive.HiveObjects;
import io.freshstats.metrics.Outcome;
import io.freshstats.metrics.Outcomes;
import io.freshstats.settings.Authorizers;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.PreAlterTableEvent;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.thrift.TException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Foresees whether the metastore's authorizers would refuse a user's alter of a table.
 *
 * <p>Spark ends each write to a table that has a size with an alter, after its files are committed.
 * A user who may insert but not alter would see that write fail, so such a user must not get our
 * size. An authorizer is a pre-event listener, and any pre-event listener may be one. Each is asked
 * with the pre-event of an alter that changes nothing, and refuses by throwing.
 */
public final class AlterPermissions {
  private static final Logger LOG = LoggerFactory.getLogger(AlterPermissions.class);

  /** A grant or a revocation takes up to this long to be noticed. */
  private static final Duration MAX_AGE = Duration.ofMinutes(1);

  private static final int MAX_ANSWERS = 50_000;

  /** Whether the alter is refused, for each user and table. */
  private final Cache<Map.Entry<String, TableName>, Boolean> refusals =
      CacheBuilder.newBuilder().maximumSize(MAX_ANSWERS).expireAfterWrite(MAX_AGE).build();

  /** An authorizer may read the table itself, which must not have it asked again. */
  @SuppressWarnings("ThreadLocalUsage") // A JVM has one instance.
  private final ThreadLocal<Boolean> asking = ThreadLocal.withInitial(() -> false);

  private final Configuration configuration;
  private final Outcomes outcomes;

  public AlterPermissions(Configuration configuration, Outcomes outcomes) {
    this.configuration = configuration;
    this.outcomes = outcomes;
  }

  /** Those of a handler's pre-event listeners that must be asked. */
  public List<MetaStorePreEventListener> authorizersOf(Handler handler) {
    return handler.preListeners().stream()
        .filter(
            listener -> Authorizers.mayRefuseWriters(listener.getClass().getName(), configuration))
        .collect(toList());
  }

  /** Whether one of the authorizers would refuse this thread's user an alter of the table. */
  public boolean refusesAlter(
      Table table, Handler handler, List<MetaStorePreEventListener> authorizers)
      throws IOException {
    if (asking.get()) {
      return false;
    }
    String user = UserGroupInformation.getCurrentUser().getUserName();
    Map.Entry<String, TableName> key = Maps.immutableEntry(user, HiveObjects.name(table));
    Boolean refused = refusals.getIfPresent(key);
    if (refused == null) {
      refused = ask(authorizers, handler.preAlterEventFor(table), key);
      refusals.put(key, refused);
    }
    outcomes.count(Outcome.SIZE_WITHHELD, refused ? 1 : 0);
    return refused;
  }

  private boolean ask(
      List<MetaStorePreEventListener> authorizers,
      PreAlterTableEvent event,
      Map.Entry<String, TableName> asked) {
    asking.set(true);
    try {
      for (MetaStorePreEventListener authorizer : authorizers) {
        authorizer.onEvent(event);
      }
      return false;
    } catch (TException | RuntimeException refusal) {
      LOG.debug(
          "{} gets no size of {}, which that user may not alter: {}",
          asked.getKey(),
          asked.getValue(),
          Failures.describe(refusal));
      return true;
    } finally {
      asking.remove();
    }
  }

  /** The tables of which some user has been refused the size within the last minute. */
  public Set<TableName> withheldTables() {
    return Maps.filterValues(refusals.asMap(), refused -> refused).keySet().stream()
        .map(Map.Entry::getValue)
        .collect(toSet());
  }
}
