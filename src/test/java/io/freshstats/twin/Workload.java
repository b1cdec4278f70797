package io.freshstats.twin;

import static io.freshstats.twin.Statement.sql;

import io.freshstats.twin.TableModel.Format;
import io.freshstats.twin.TableModel.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Chooses statements over a few tables at a time, and runs them on the twins. */
final class Workload {
  private static final int MAX_TABLES = 4;

  private final Twins twins;
  private final Dice dice;
  private final Reads reads;
  private final Writes writes;
  private final List<Kind> kinds = new ArrayList<>();
  private final List<TableModel> tables = new ArrayList<>();

  /** Names come back, because Spark's caches know a table by its name. */
  private final List<String> freeNames = new ArrayList<>();

  private int created;

  Workload(Twins twins, long seed) {
    this.twins = twins;
    dice = new Dice(seed);
    reads = new Reads(twins, dice);
    writes = new Writes(twins, dice);
    // Seven tables in a row have all formats, and 28 all kinds.
    List<Format> formats = new ArrayList<>(List.of(Format.values()));
    Collections.shuffle(formats, new Random(seed));
    for (int i = dice.below(4); kinds.size() < 4 * formats.size(); i++) {
      kinds.add(new Kind(formats.get(i % formats.size()), i % 2 == 0, i % 4 < 2));
    }
  }

  /** A few statements on one table, since a stale cache takes a read, a write and a read. */
  void runEpisode() {
    int differences = twins.differences().size();
    if (tables.size() < 2 || dice.percent(35)) {
      if (tables.size() == MAX_TABLES) {
        drop(tables.get(0));
      }
      create();
    }
    if (tables.isEmpty()) {
      return;
    }
    TableModel table = dice.percent(50) ? tables.get(tables.size() - 1) : dice.pick(tables);
    for (int i = 0; i < 3 && twins.differences().size() == differences; i++) {
      int failures = twins.failures();
      chooseSession();
      if (dice.percent(45)) {
        reads.changeCache(table);
      }
      chooseSession();
      if (dice.percent(60)) {
        writes.write(table);
      } else {
        alter(table);
      }
      if (!twins.compareDefinition(table.name)) {
        // A statement that failed halfway has dropped or renamed it.
        tables.remove(table);
        return;
      }
      twins.checkSize(table.name);
      chooseSession();
      reads.read(table, dice.pick(tables));
      if (twins.failures() > failures && dice.percent(50)) {
        // As a user would. A session that has cached deleted files fails until then.
        twins.run(sql("REFRESH TABLE " + table.name));
      }
    }
    if (twins.differences().size() > differences) {
      // Its two copies may differ from now on, which would bury other differences.
      tables.remove(table);
    }
  }

  private void chooseSession() {
    twins.useSession(dice.percent(75) ? "first" : "second");
  }

  private String newName() {
    return freeNames.isEmpty() ? "t" + dice.serial() : freeNames.remove(0);
  }

  private void create() {
    String name = newName();
    TableModel like = !tables.isEmpty() && dice.percent(15) ? dice.pick(tables) : null;
    Kind kind = like == null ? kinds.get(created++ % kinds.size()) : like.kind;
    String directory = kind.external() ? dice.newDirectory() : TableModel.managedLocation(name);
    TableModel table = new TableModel(name, kind, directory);
    String location = kind.external() ? " LOCATION '" + directory + "'" : "";
    String clauses =
        kind.format().clause + (kind.partitioned() ? " PARTITIONED BY (p)" : "") + location;
    Statement statement;
    if (like != null) {
      table.strings.clear();
      table.strings.addAll(like.strings);
      statement = sql("CREATE TABLE " + name + " LIKE " + like.name + location);
    } else if (dice.percent(55)) {
      if (kind.external() && dice.percent(70)) {
        twins.run(dice.saveFile(table, directory + (kind.partitioned() ? "/p=0" : "")));
      }
      String columns = " (id INT, s STRING" + (kind.partitioned() ? ", p INT) " : ") ");
      statement = sql("CREATE TABLE " + name + columns + clauses);
    } else if (kind.external() || kind.format().isHive() || dice.percent(50)) {
      statement = sql("CREATE TABLE " + name + " " + clauses + " AS " + dice.rows(table, true));
    } else {
      statement = writes.saveAsTable(table, "errorifexists");
    }
    if (twins.run(statement)) {
      tables.add(table);
      twins.compareDefinition(name);
    }
  }

  private void drop(TableModel table) {
    tables.remove(table);
    if (twins.run(sql("DROP TABLE " + table.name))) {
      freeNames.add(table.name);
    }
  }

  private void alter(TableModel table) {
    if (table.kind.partitioned() && dice.percent(55)) {
      alterPartitions(table);
      return;
    }
    String alter = "ALTER TABLE " + table.name;
    switch (dice.below(7)) {
      case 0 -> rename(table);
      case 1 -> {
        String column = "c" + dice.serial();
        if (twins.run(sql(alter + " ADD COLUMNS (" + column + " STRING)"))) {
          table.strings.add(column);
        }
      }
      case 2 -> twins.run(sql(alter + " SET TBLPROPERTIES ('k' = '" + dice.serial() + "')"));
      case 3 -> {
        String change =
            dice.pick(
                " UNSET TBLPROPERTIES IF EXISTS ('k')",
                " ALTER COLUMN s COMMENT 'text'",
                " SET SERDEPROPERTIES ('k' = 'v')");
        twins.run(sql(alter + change));
      }
      case 4 -> {
        String directory = dice.newDirectory();
        if (dice.percent(80)) {
          twins.run(dice.saveFile(table, directory + (table.kind.partitioned() ? "/p=1" : "")));
        }
        if (twins.run(sql(alter + " SET LOCATION '" + directory + "'"))) {
          table.location = directory;
        }
      }
      default -> {
        String depth = dice.pick("", " NOSCAN", " FOR COLUMNS id", " FOR ALL COLUMNS");
        twins.run(sql("ANALYZE TABLE " + table.name + " COMPUTE STATISTICS" + depth));
        if (depth.equals(" NOSCAN")) {
          // NOSCAN refreshes the session's table only if it finds a size to change. That happens
          // more often on stock, and docs/limits.md names the difference.
          twins.run(sql("REFRESH TABLE " + table.name));
        }
      }
    }
  }

  private void rename(TableModel table) {
    String name = newName();
    if (twins.run(sql("ALTER TABLE " + table.name + " RENAME TO " + name))) {
      if (table.location.equals(TableModel.managedLocation(table.name))) {
        table.location = TableModel.managedLocation(name);
      }
      freeNames.add(table.name);
      table.name = name;
    }
  }

  private void alterPartitions(TableModel table) {
    String alter = "ALTER TABLE " + table.name;
    int old = dice.oldPartition(table);
    String partition = " PARTITION (p = " + old + ")";
    switch (dice.below(7)) {
      case 0, 1 -> {
        String add = " ADD IF NOT EXISTS PARTITION (p = " + dice.anyPartition(table) + ")";
        if (dice.percent(40)) {
          String directory = dice.newDirectory();
          twins.run(dice.saveFile(table, directory));
          add += " LOCATION '" + directory + "'";
        }
        twins.run(sql(alter + add));
      }
      case 2 -> {
        twins.run(sql(alter + " DROP" + partition));
        table.partitions.removeAll(List.of(old));
      }
      case 3 -> {
        table.partitions.removeAll(List.of(old));
        String target = " PARTITION (p = " + dice.anyPartition(table) + ")";
        twins.run(sql(alter + partition + " RENAME TO" + target));
      }
      case 4 -> {
        twins.run(dice.saveFile(table, table.location + "/p=" + dice.anyPartition(table)));
        twins.run(sql("MSCK REPAIR TABLE " + table.name + dice.pick("", " SYNC PARTITIONS")));
      }
      case 5 -> {
        String directory = dice.newDirectory();
        twins.run(dice.saveFile(table, directory));
        twins.run(sql(alter + partition + " SET LOCATION '" + directory + "'"));
      }
      default -> twins.run(sql("ANALYZE TABLE " + table.name + partition + " COMPUTE STATISTICS"));
    }
  }
}
