package io.freshstats.benchmark;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.freshstats.testing.Spark;
import io.trino.tpcds.Results;
import io.trino.tpcds.Session;
import io.trino.tpcds.Table;
import io.trino.tpcds.column.Column;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** TPC-DS data from the io.trino.tpcds library as Parquet tables, and our own queries on it. */
final class Tpcds {
  /** Each fact table's day, by whose month it is partitioned. */
  private static final Map<String, String> DAYS =
      Map.of(
          "store_sales", "ss_sold_date_sk",
          "store_returns", "sr_returned_date_sk",
          "catalog_sales", "cs_sold_date_sk",
          "catalog_returns", "cr_returned_date_sk",
          "web_sales", "ws_sold_date_sk",
          "web_returns", "wr_returned_date_sk");

  private static final List<String> DIMENSIONS =
      List.of(
          "customer",
          "customer_address",
          "customer_demographics",
          "date_dim",
          "household_demographics",
          "item",
          "promotion",
          "store",
          "warehouse");

  private Tpcds() {}

  /** Creates the database {@code tpcds} at scale 1, and makes it current. */
  static void load(Spark spark, Path directory) throws IOException {
    spark.sql("CREATE DATABASE tpcds LOCATION '" + directory.resolve("tpcds") + "'");
    spark.sql("USE tpcds");
    List<String> names = Stream.concat(DAYS.keySet().stream(), DIMENSIONS.stream()).toList();
    names.parallelStream().forEach(name -> generate(name, directory.resolve(name + ".dat")));
    for (String name : names) {
      Path text = directory.resolve(name + ".dat");
      String columns =
          Stream.of(Table.getTable(name).getColumns())
              .map(Tpcds::definition)
              .collect(joining(", "));
      spark.sql(
          "CREATE OR REPLACE TEMPORARY VIEW generated (%s) USING csv OPTIONS (sep '|', path '%s')"
              .formatted(columns, text));
      String day = DAYS.get(name);
      spark.sql(
          day == null
              ? "CREATE TABLE %s USING parquet AS SELECT * FROM generated".formatted(name)
              : ("CREATE TABLE %s USING parquet PARTITIONED BY (period) AS SELECT *,"
                      + " int(date_format(date_add(date'1900-01-02', %s - 2415022), 'yyyyMM')) AS"
                      + " period FROM generated DISTRIBUTE BY period")
                  .formatted(name, day));
      Files.delete(text);
    }
  }

  private static void generate(String name, Path file) {
    Table table = Table.getTable(name);
    try (Writer out = Files.newBufferedWriter(file)) {
      for (List<List<String>> rows :
          Results.constructResults(table, Session.getDefaultSession().withTable(table))) {
        out.append(rows.get(0).stream().map(Strings::nullToEmpty).collect(joining("|")));
        out.append('\n');
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String definition(Column column) {
    String type =
        switch (column.getType().getBase()) {
          case IDENTIFIER, INTEGER -> "INT";
          case DATE -> "DATE";
          case DECIMAL -> "DECIMAL(" + column.getType().getPrecision().get() + ", 2)";
          case VARCHAR, CHAR, TIME -> "STRING";
        };
    return column.getName() + " " + type;
  }
}
