package io.freshstats.testing.guests;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.events.PreAlterTableEvent;
import org.apache.hadoop.hive.metastore.events.PreEventContext;
import org.apache.hadoop.hive.metastore.events.PreReadTableEvent;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * An authorizer that lets nobody read a table whose name starts with {@code secret}, and does not
 * let the user {@link #INSERTER} alter any table.
 */
public final class RefusingPreListener extends MetaStorePreEventListener {
  public static final String INSERTER = "inserter";

  public RefusingPreListener(Configuration configuration) {
    super(configuration);
  }

  @Override
  @SuppressWarnings("PatternMatchingInstanceof") // It is also compiled for Java 8.
  public void onEvent(PreEventContext event) throws MetaException {
    if (event instanceof PreReadTableEvent
        && ((PreReadTableEvent) event).getTable().getTableName().startsWith("secret")) {
      throw new MetaException("Permission denied");
    }
    if (event instanceof PreAlterTableEvent && user().equals(INSERTER)) {
      throw new MetaException("Permission denied");
    }
  }

  private static String user() {
    try {
      return UserGroupInformation.getCurrentUser().getShortUserName();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
