package io.freshstats.hive;

import com.google.common.base.Throwables;
import io.freshstats.support.Failures;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.IMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * One connection to a metastore. Hive's client opens it, because that client handles Kerberos, TLS
 * and HTTP. Our calls then go straight to the Thrift interface, because Hive's client prefers calls
 * that servers of other versions lack.
 */
final class ThriftConnection implements AutoCloseable {
  private static final String URIS = "(thrift://[^,/\\s]+:\\d{1,5}/?\\s*(,\\s*|$))+";
  private static final int MAX_WRAPPERS = 4;

  final ThriftHiveMetastore.Iface calls;
  private final HiveMetaStoreClient client;

  /** Connects. The address and shorter timeouts are written into the given configuration. */
  ThriftConnection(Configuration configuration, String uri) {
    boolean discovered =
        Stream.of("metastore.service.discovery.mode", "hive.metastore.service.discovery.mode")
            .anyMatch(key -> !configuration.getTrimmed(key, "").isEmpty());
    if (!discovered && !uri.matches(URIS)) {
      throw new MetastoreException(
          "'" + uri + "' is no address; write it as thrift://host:9083", null);
    }
    configuration.set("metastore.thrift.uris", uri);
    configuration.set("hive.metastore.uris", uri);
    // Hive's own defaults would keep a person waiting for ten minutes.
    configuration.setIfUnset("hive.metastore.connect.retries", "1");
    configuration.setIfUnset("hive.metastore.client.connect.retry.delay", "0s");
    configuration.setIfUnset("hive.metastore.client.socket.timeout", "60s");
    try {
      client = open(configuration);
      calls =
          callsOf(client, MAX_WRAPPERS)
              .orElseThrow(() -> new NoSuchFieldException("the Thrift client within Hive's"));
    } catch (InvocationTargetException e) {
      String advice =
          UserGroupInformation.isSecurityEnabled()
              ? "check the address, and that you have a Kerberos ticket (kinit)"
              : "check the address, and that the metastore is running";
      throw new MetastoreException(
          "cannot reach the metastore at " + uri + " (" + innermost(e) + "); " + advice, e);
    } catch (ReflectiveOperationException e) {
      throw new MetastoreException(
          "Hive's client is of a release that we do not know ("
              + Failures.describe(e)
              + "); point FRESHSTATS_CLASSPATH at the jars of Hive 2.3 to 4.2",
          e);
    }
  }

  private static HiveMetaStoreClient open(Configuration configuration)
      throws ReflectiveOperationException {
    try {
      return HiveMetaStoreClient.class
          .getConstructor(Configuration.class)
          .newInstance(configuration);
    } catch (NoSuchMethodException hive2) {
      Class<? extends Configuration> hiveConf =
          Class.forName("org.apache.hadoop.hive.conf.HiveConf").asSubclass(Configuration.class);
      Configuration own = hiveConf.getConstructor().newInstance();
      configuration.forEach(entry -> own.set(entry.getKey(), entry.getValue()));
      return HiveMetaStoreClient.class.getConstructor(hiveConf).newInstance(own);
    }
  }

  /**
   * Finds the Thrift interface among the private fields of Hive's client. From Hive 4.2 on, the
   * client is a stack of wrappers, which are searched {@code depth} levels deep.
   */
  private static Optional<ThriftHiveMetastore.Iface> callsOf(Object client, int depth)
      throws IllegalAccessException {
    for (Class<?> type = client.getClass(); type != Object.class; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        boolean wrapped = depth > 0 && IMetaStoreClient.class.isAssignableFrom(field.getType());
        if (wrapped || ThriftHiveMetastore.Iface.class.isAssignableFrom(field.getType())) {
          field.setAccessible(true);
          Object value = field.get(client);
          Optional<ThriftHiveMetastore.Iface> found =
              wrapped && value != null
                  ? callsOf(value, depth - 1)
                  : Optional.ofNullable((ThriftHiveMetastore.Iface) value);
          if (found.isPresent()) {
            return found;
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Extracts the root cause as one line. Hive pastes a whole stack trace into its message. */
  private static String innermost(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    String text = Objects.toString(root.getMessage(), root.toString());
    return text.replaceFirst("(?s).*(Caused by|Most recent failure): ", "")
        .replaceFirst("(?s)\\n.*", "")
        .replaceFirst("^([a-z]+\\.)+", "");
  }

  @Override
  public void close() {
    client.close();
  }
}
