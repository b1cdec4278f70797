package io.freshstats.engines;

import io.freshstats.testing.guests.UnknownSerDe;
import java.util.Locale;

/** The kinds of file that a table can hold, with SQL that gives such a table rows. */
enum Layout {
  TEXT("TEXTFILE", 30),
  ORC("ORC", 30),
  PARQUET("PARQUET", 30),
  UNKNOWN_SERDE("TEXTFILE", 30),
  TEXT_OVER_BUDGET("TEXTFILE", 3000);

  /** Lies between the sizes of the two text layouts, compressed or not. */
  static final String COUNT_BUDGET = "2KB";

  private final String format;
  private final int rows;

  Layout(String format, int rows) {
    this.format = format;
    this.rows = rows;
  }

  int rows() {
    return rows;
  }

  String tableName(String prefix, boolean partitioned) {
    return (prefix + "_" + name() + (partitioned ? "_partitioned" : "")).toLowerCase(Locale.ROOT);
  }

  /** Trino writes with none but its own SerDes. */
  String trinoProperties(boolean partitioned) {
    return "WITH (format = '%s'%s)"
        .formatted(format, partitioned ? ", partitioned_by = ARRAY['p']" : "");
  }

  /** The columns {@code id}, {@code name} and {@code p}, which has two values. */
  String trinoRows() {
    return "SELECT id, 'name ' || CAST(id AS varchar) AS name, CAST(id % 2 AS varchar) AS p"
        + " FROM UNNEST(sequence(1, "
        + rows
        + ")) AS numbers(id)";
  }

  String hiveDefinition(boolean partitioned) {
    return "(id bigint, name string%s p string) %s STORED AS %s"
        .formatted(
            partitioned ? ") PARTITIONED BY (" : ",",
            this == UNKNOWN_SERDE ? "ROW FORMAT SERDE '" + UnknownSerDe.class.getName() + "'" : "",
            format);
  }

  String hiveRows() {
    return "SELECT id, concat('name ', id), CAST(id % 2 AS string) FROM " + hiveNumbers(rows);
  }

  /** A relation whose column {@code id} counts from 0. */
  static String hiveNumbers(int count) {
    return "(SELECT posexplode(split(space(%d), ' ')) AS (id, blank)) numbers".formatted(count - 1);
  }
}
