package io.freshstats.testing.guests;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.PreAddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.PreEventContext;
import org.apache.hadoop.hive.metastore.events.PreReadTableEvent;

/**
 * Stalls a writer between its last new partition and its next step, as a busy machine may. Once a
 * table has as many new partitions as its property {@link #HOLD_AFTER} says, the next read of it
 * creates {@link #HOLD_FILE} in the metastore's directory, and waits until that is deleted.
 */
public final class HoldingPreListener extends MetaStorePreEventListener {
  public static final String HOLD_AFTER = "test.hold.after.partitions";
  public static final String HOLD_FILE = "holding";

  private final Map<String, Integer> added = new ConcurrentHashMap<>();

  public HoldingPreListener(Configuration configuration) {
    super(configuration);
  }

  @Override
  @SuppressWarnings("PatternMatchingInstanceof") // It is also compiled for Java 8.
  public void onEvent(PreEventContext event) throws MetaException {
    if (event instanceof PreAddPartitionEvent) {
      PreAddPartitionEvent add = (PreAddPartitionEvent) event;
      added.merge(add.getTable().getTableName(), add.getPartitions().size(), Integer::sum);
    } else if (event instanceof PreReadTableEvent) {
      Table table = ((PreReadTableEvent) event).getTable();
      String limit = table.getParameters().get(HOLD_AFTER);
      if (limit != null && added.remove(table.getTableName(), Integer.valueOf(limit))) {
        hold();
      }
    }
  }

  private static void hold() throws MetaException {
    try {
      Path file = Files.createFile(Paths.get(HOLD_FILE));
      while (Files.exists(file)) {
        Thread.sleep(50);
      }
    } catch (IOException | InterruptedException e) {
      throw new MetaException(e.toString());
    }
  }
}
