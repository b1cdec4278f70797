package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Reflection.call;
import static java.util.Collections.emptyMap;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.freshstats.stats.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.execution.command.AlterTableRenameCommand;
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand;
import org.apache.spark.sql.execution.command.DataWritingCommand;
import org.apache.spark.sql.execution.command.LoadDataCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import scala.Option;

/**
 * A command that changes a catalog table's files, partitions, columns or name, and what it reveals
 * of the change.
 */
public final class TableWrite {
  /**
   * The commands that write no files but change what a table reads, each with its field that names
   * the table.
   */
  private static final ImmutableMap<String, String> DDL_COMMANDS =
      ImmutableMap.<String, String>builder()
          .put("AlterTableAddColumnsCommand", "table")
          .put("AlterTableAddPartitionCommand", "tableName")
          .put("AlterTableDropPartitionCommand", "tableName")
          .put("AlterTableRenameCommand", "newName")
          .put("AlterTableRenamePartitionCommand", "tableName")
          .put("AlterTableSerDePropertiesCommand", "tableName")
          .put("AlterTableSetLocationCommand", "tableName")
          .put("RepairTableCommand", "tableName")
          .put("TruncateTableCommand", "tableName")
          .buildOrThrow();

  /** The commands that can change an old partition in a way that no fingerprint shows yet. */
  private static final ImmutableSet<String> UNSEEN_CHANGES =
      ImmutableSet.of(
          "AlterTableSerDePropertiesCommand",
          "AlterTableSetLocationCommand",
          "TruncateTableCommand");

  private static final String HIVE_INSERT = "InsertIntoHiveTable";

  public final TableName table;

  /**
   * The partition values that the statement fixes, and that every written partition therefore has.
   */
  public final Map<String, String> staticValues;

  private final LongSupplier bytes;
  private boolean needsFullListing;
  private final AtomicLong nestedBytes = new AtomicLong();

  private TableWrite(
      SparkSession session,
      TableIdentifier table,
      Map<String, String> staticValues,
      LongSupplier bytes) {
    this.table = nameOf(session, table);
    this.staticValues = staticValues;
    this.bytes = bytes;
  }

  public static TableName nameOf(SparkSession session, TableIdentifier table) {
    return TableName.of(
        null,
        Scala.optional(table.database()).orElseGet(SparkShim.catalog(session)::getCurrentDatabase),
        table.table());
  }

  public static boolean isWrite(Object command) {
    String kind = command.getClass().getSimpleName();
    return DDL_COMMANDS.containsKey(kind)
        || kind.equals(HIVE_INSERT)
        || command instanceof CreateDataSourceTableAsSelectCommand
        || command instanceof LoadDataCommand
        || (command instanceof InsertIntoHadoopFsRelationCommand
            && ((InsertIntoHadoopFsRelationCommand) command).catalogTable().isDefined());
  }

  /**
   * Describes the command, or returns empty if it is no write. Call this before the command runs.
   */
  public static Optional<TableWrite> of(SparkSession session, Object command) {
    String kind = command.getClass().getSimpleName();
    if (command instanceof InsertIntoHadoopFsRelationCommand) {
      InsertIntoHadoopFsRelationCommand insert = (InsertIntoHadoopFsRelationCommand) command;
      return Scala.optional(insert.catalogTable())
          .map(
              table ->
                  new TableWrite(
                      session,
                      table.identifier(),
                      Scala.javaMap(insert.staticPartitions()),
                      () -> written(insert)));
    }
    if (kind.equals(HIVE_INSERT)) {
      TableIdentifier table = ((CatalogTable) call(command, "table")).identifier();
      return Optional.of(
          new TableWrite(
              session, table, staticValues(command), () -> written((DataWritingCommand) command)));
    }
    if (command instanceof CreateDataSourceTableAsSelectCommand) {
      // If the table exists, this command runs a nested insert, which reports its own bytes.
      TableIdentifier table = ((CreateDataSourceTableAsSelectCommand) command).table().identifier();
      long bytes = SparkShim.catalog(session).tableExists(table) ? 0 : Long.MAX_VALUE;
      return Optional.of(new TableWrite(session, table, emptyMap(), () -> bytes));
    }
    if (command instanceof LoadDataCommand) {
      LoadDataCommand load = (LoadDataCommand) command;
      return Optional.of(
          new TableWrite(
              session,
              load.table(),
              Scala.optional(load.partition()).map(Scala::javaMap).orElse(emptyMap()),
              () -> 0));
    }
    if (command instanceof AlterTableRenameCommand) {
      return ofRename(session, (AlterTableRenameCommand) command);
    }
    String tableField = DDL_COMMANDS.get(kind);
    if (tableField == null) {
      return Optional.empty();
    }
    TableWrite ddl =
        new TableWrite(session, (TableIdentifier) call(command, tableField), emptyMap(), () -> 0);
    ddl.needsFullListing = UNSEEN_CHANGES.contains(kind);
    return Optional.of(ddl);
  }

  /** A new name without a database stays in the table's database, and not in the current one. */
  private static Optional<TableWrite> ofRename(
      SparkSession session, AlterTableRenameCommand rename) {
    if (rename.isView() || SparkShim.catalog(session).isTempView(rename.oldName())) {
      return Optional.empty();
    }
    String database = nameOf(session, rename.oldName()).database();
    TableIdentifier table = new TableIdentifier(rename.newName().table(), Option.apply(database));
    return Optional.of(new TableWrite(session, table, emptyMap(), () -> 0));
  }

  @SuppressWarnings("unchecked")
  private static Map<String, String> staticValues(Object hiveInsert) {
    Map<String, String> values = new HashMap<>();
    Scala.javaMap((scala.collection.Map<String, Option<String>>) call(hiveInsert, "partition"))
        .forEach((key, value) -> Scala.optional(value).ifPresent(fixed -> values.put(key, fixed)));
    return values;
  }

  private static long written(DataWritingCommand command) {
    return command.metrics().apply("numOutputBytes").value();
  }

  /**
   * The bytes that the command reports as written; Long.MAX_VALUE if it wrote a whole new table.
   */
  public long bytes() {
    return Math.max(bytes.getAsLong(), nestedBytes.get());
  }

  /** Whether only a look at every partition can find what the command has changed. */
  public boolean needsFullListing() {
    return needsFullListing;
  }

  /** Adds the bytes of a write that ran nested inside this one. */
  public void include(TableWrite nested) {
    nestedBytes.addAndGet(nested.bytes());
  }
}
