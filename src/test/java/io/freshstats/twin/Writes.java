package io.freshstats.twin;

import static io.freshstats.twin.Statement.call;
import static io.freshstats.twin.Statement.sql;

import java.util.List;

/** The statements that change a table's rows. */
record Writes(Twins twins, Dice dice) {
  void write(TableModel table) {
    String name = table.name;
    boolean partitioned = table.kind.partitioned();
    String insert = "INSERT " + dice.pick("INTO ", "OVERWRITE ") + name;
    switch (dice.below(10)) {
      case 0, 1, 2 -> twins.run(sql(insert + partition(table) + " " + dice.rows(table, false)));
      case 3, 4 -> {
        if (partitioned && dice.percent(40)) {
          String mode = dice.pick("static", "dynamic");
          twins.run(sql("SET spark.sql.sources.partitionOverwriteMode = " + mode));
        }
        twins.run(sql(insert + " " + dice.rows(table, true)));
      }
      case 5 -> {
        String query = dice.rows(table, true);
        String mode = dice.pick("append", "overwrite");
        twins.run(
            call(
                "sql(\"%s\").write.mode(%s).insertInto(%s)".formatted(query, mode, name),
                spark -> spark.insertInto(query, name, mode)));
      }
      case 6 -> {
        // Overwriting makes a managed table anew, and a Hive table would become text.
        boolean staysTheSame = !table.kind.external() && !table.kind.format().isHive();
        String mode = staysTheSame ? dice.pick("append", "overwrite") : "append";
        if (twins.run(saveAsTable(table, mode)) && mode.equals("overwrite")) {
          table.location = TableModel.managedLocation(name);
        }
      }
      case 7 -> {
        String below = partitioned ? "/p=" + dice.oldPartition(table) : "";
        twins.run(dice.saveFile(table, table.location + below));
      }
      case 8 -> {
        if (table.kind.format().isHive()) {
          load(table);
        } else {
          twins.run(sql("INSERT INTO %s SELECT * FROM %s WHERE id < 4".formatted(name, name)));
        }
      }
      default -> {
        boolean one = partitioned && dice.percent(60);
        String part = one ? " PARTITION (p = " + dice.oldPartition(table) + ")" : "";
        twins.run(sql("TRUNCATE TABLE " + name + part));
      }
    }
  }

  Statement saveAsTable(TableModel table, String mode) {
    String name = table.name;
    String query = dice.rows(table, true);
    String format = table.kind.format().provider();
    List<String> partitionBy = table.kind.partitioned() ? List.of("p") : List.of();
    return call(
        "sql(\"%s\").write.mode(%s).format(%s).partitionBy(%s).saveAsTable(%s)"
            .formatted(query, mode, format, String.join(", ", partitionBy), name),
        spark -> spark.saveAsTable(query, name, mode, format, partitionBy));
  }

  private void load(TableModel table) {
    String directory = dice.newDirectory();
    twins.run(dice.saveFile(table, directory));
    twins.run(
        sql(
            "LOAD DATA %sINPATH '%s' %sINTO TABLE %s%s"
                .formatted(
                    dice.pick("", "LOCAL "),
                    directory,
                    dice.pick("", "OVERWRITE "),
                    table.name,
                    partition(table))));
  }

  private String partition(TableModel table) {
    return table.kind.partitioned() ? " PARTITION (p = " + dice.anyPartition(table) + ")" : "";
  }
}
