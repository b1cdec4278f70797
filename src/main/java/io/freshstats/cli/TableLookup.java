package io.freshstats.cli;

import com.google.common.base.CharMatcher;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.hive.RemoteMetastore.RemoteTable;
import io.freshstats.settings.Identifiers;
import io.freshstats.stats.TableName;
import java.util.List;
import java.util.Optional;

/** Finds the table and partitions that a command names, or ends the command. */
final class TableLookup {
  private TableLookup() {}

  /**
   * Finds a table by the name that the user typed. A name without a database is in {@code default}.
   */
  static RemoteTable table(RemoteMetastore metastore, String text) {
    List<String> parts = Identifiers.split(text);
    if (parts.isEmpty() || parts.size() > 2) {
      throw new CommandException("'" + text + "' is no table name; write it as DATABASE.TABLE");
    }
    String database = parts.size() == 1 ? "default" : parts.get(0);
    return table(metastore, metastore.name(database, parts.get(parts.size() - 1)));
  }

  /**
   * Finds the one table that the text names, or returns empty if the text is a pattern. Text with a
   * wildcard is a pattern. So is a database's name, unless {@code default} has a table of that
   * name.
   */
  static Optional<RemoteTable> unlessPattern(RemoteMetastore metastore, String text) {
    List<String> parts = Identifiers.split(text);
    if (CharMatcher.anyOf("*?").matchesAnyOf(text)) {
      return Optional.empty();
    }
    if (parts.size() == 1
        && metastore.databases().stream().anyMatch(parts.get(0)::equalsIgnoreCase)) {
      return metastore.find(metastore.name("default", parts.get(0)));
    }
    return Optional.of(table(metastore, text));
  }

  static RemoteTable table(RemoteMetastore metastore, TableName name) {
    String absent = "there is no table " + name + "; list them with: freshstats audit --all";
    return metastore.find(name).orElseThrow(() -> new CommandException(absent));
  }

  /** The partitions that a spec names: one, or several if it leaves keys out. */
  static List<String> partitions(RemoteTable table, String spec) {
    TableName name = table.stored.name();
    if (!table.stored.isPartitioned()) {
      throw new CommandException(name + " has no partitions; leave out --partition");
    }
    List<String> names =
        table.partitionNames(PartitionSpec.values(spec, table.partitionKeys(), name));
    if (names.isEmpty()) {
      throw new CommandException(
          name + " has no partition " + spec + "; check the spec, or add it first");
    }
    return names;
  }
}
