package io.freshstats.twin;

import java.util.ArrayList;
import java.util.List;

/** What the workload remembers of a table, so that most of its statements make sense. */
final class TableModel {
  enum Format {
    HIVE_TEXT("STORED AS TEXTFILE", "text"),
    HIVE_PARQUET("STORED AS PARQUET", "parquet"),
    HIVE_ORC("STORED AS ORC", "orc"),
    PARQUET("USING parquet", "parquet"),
    ORC("USING orc", "orc"),
    CSV("USING csv", "csv"),
    JSON("USING json", "json");

    final String clause;
    final String files;

    Format(String clause, String files) {
      this.clause = clause;
      this.files = files;
    }

    boolean isHive() {
      return clause.startsWith("STORED");
    }

    /** Its name for {@code DataFrameWriter.format}. */
    String provider() {
      return isHive() ? "hive" : files;
    }
  }

  record Kind(Format format, boolean partitioned, boolean external) {}

  final Kind kind;

  /** The data columns after {@code id}, all of them strings. The partition column is {@code p}. */
  final List<String> strings = new ArrayList<>(List.of("s"));

  /** The values of partitions that were written or added. Some may be gone. */
  final List<Integer> partitions = new ArrayList<>();

  String name;
  String location;

  TableModel(String name, Kind kind, String location) {
    this.name = name;
    this.kind = kind;
    this.location = location;
  }

  static String managedLocation(String name) {
    return Statement.ROOT + "/warehouse/" + name;
  }

  /** A query for rows of this table, with or without values for the partition column. */
  String rows(int first, int count, boolean withPartition) {
    List<String> columns = new ArrayList<>(List.of("int(id) AS id"));
    strings.forEach(column -> columns.add("concat('%s', id) AS %s".formatted(column, column)));
    if (withPartition && kind.partitioned()) {
      columns.add("int(id DIV 4 % 4) AS p");
    }
    return "SELECT %s FROM range(%d, %d, 1, 1)"
        .formatted(String.join(", ", columns), first, first + count);
  }

  /** Writes a file that this table can read. */
  Statement saveFile(int first, int count, String directory) {
    String query = rows(first, count, false);
    if (kind.format() == Format.HIVE_TEXT) {
      query = "SELECT concat_ws(char(1), *) FROM (" + query + ")";
    }
    return Statement.save(query, kind.format().files, directory);
  }
}
