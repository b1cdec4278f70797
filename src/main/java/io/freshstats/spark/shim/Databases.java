package io.freshstats.spark.shim;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.TableName;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;

/**
 * The switches of the databases, as Spark's catalog shows them. Spark heeds only an explicit {@code
 * freshstats.enabled=false}, because the default for other databases is a setting of the metastore.
 */
public final class Databases {
  private static final long REMEMBERED_SECONDS = 60;
  private static final int MAX_DATABASES = 10_000;

  /** A key holds an application's id and a database's name. */
  private static final Cache<List<String>, Boolean> SWITCHED_OFF =
      CacheBuilder.newBuilder()
          .maximumSize(MAX_DATABASES)
          .expireAfterWrite(REMEMBERED_SECONDS, TimeUnit.SECONDS)
          .build();

  private Databases() {}

  /** Asks the catalog whether the table's database is switched off. */
  public static boolean isSwitchedOff(SparkSession session, TableName table) {
    Map<String, String> properties =
        Scala.javaMap(
            SparkShim.catalog(session)
                .externalCatalog()
                .getDatabase(table.database())
                .properties());
    boolean isOff = DatabaseSwitch.of(properties) == DatabaseSwitch.OFF;
    SWITCHED_OFF.put(key(session, table), isOff);
    return isOff;
  }

  /** Gives the answer of up to a minute ago, so that planning seldom waits for the metastore. */
  public static boolean wasSwitchedOff(SparkSession session, TableName table) {
    Boolean remembered = SWITCHED_OFF.getIfPresent(key(session, table));
    return remembered == null ? isSwitchedOff(session, table) : remembered;
  }

  private static List<String> key(SparkSession session, TableName table) {
    return Arrays.asList(session.sparkContext().applicationId(), table.database());
  }
}
