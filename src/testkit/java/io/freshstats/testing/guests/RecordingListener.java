package io.freshstats.testing.guests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.MetaStoreEventListener;
import org.apache.hadoop.hive.metastore.events.AddPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterPartitionEvent;
import org.apache.hadoop.hive.metastore.events.AlterTableEvent;
import org.apache.hadoop.hive.metastore.events.CreateTableEvent;

/** Someone else's listener. It writes what it sees to a file in the metastore's directory. */
public class RecordingListener extends MetaStoreEventListener {
  /** The same, to register on the other side of FreshStats. */
  public static final class Second extends RecordingListener {
    public Second(Configuration configuration) {
      super(configuration);
    }
  }

  public RecordingListener(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void onCreateTable(CreateTableEvent event) {
    write("create " + event.getTable());
  }

  @Override
  public void onAlterTable(AlterTableEvent event) {
    write("alter " + event.getOldTable() + event.getNewTable());
  }

  @Override
  public void onAddPartition(AddPartitionEvent event) {
    event
        .getPartitionIterator()
        .forEachRemaining(added -> write("add " + added + event.getTable()));
  }

  @Override
  public void onAlterPartition(AlterPartitionEvent event) {
    write("alter " + event.getOldPartition() + event.getNewPartition());
  }

  private void write(String line) {
    try {
      Files.write(
          Paths.get(getClass().getSimpleName() + ".events"),
          (line + "\n").getBytes(UTF_8),
          CREATE,
          APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
