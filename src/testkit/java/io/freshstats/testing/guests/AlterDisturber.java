package io.freshstats.testing.guests;

import java.io.File;
import java.util.concurrent.locks.LockSupport;
import javax.jdo.JDODataStoreException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.TransactionalMetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;

/**
 * Disturbs the next alter of a table just before its commit. A test asks for that with a file in
 * the metastore's directory:
 *
 * <ul>
 *   <li>{@code hold-TABLE} is renamed to {@code held-TABLE}, and the alter waits until that is
 *       deleted.
 *   <li>{@code fail-TABLE} is deleted, and the alter fails as it would for a fault of the database.
 * </ul>
 */
public final class AlterDisturber extends TransactionalMetaStoreEventListener {
  public AlterDisturber(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void onAlterTable(AlterTableEvent event) throws MetaException {
    String table = event.getOldTable().getTableName();
    if (new File("fail-" + table).delete()) {
      throw new JDODataStoreException("The test has asked for this failure");
    }
    File held = new File("held-" + table);
    if (new File("hold-" + table).renameTo(held)) {
      while (held.exists()) {
        LockSupport.parkNanos(20_000_000);
      }
    }
  }
}
