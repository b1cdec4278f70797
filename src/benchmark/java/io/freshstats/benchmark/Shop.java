package io.freshstats.benchmark;

import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.time.Duration;

/**
 * A made-up shop with a year of facts. They are partitioned by the day or month on which they were
 * loaded, which no query names. Ids grow with time, and 1 row in 20 is loaded a day late.
 */
final class Shop {
  private static final long ORDERS = 3_000_000;
  private static final long LINES_PER_ORDER = 4;
  private static final long EVENTS = 10_000_000;
  private static final int CUSTOMERS = 200_000;
  private static final int PRODUCTS = 20_000;
  private static final long SECONDS_IN_YEAR = Duration.ofDays(366).toSeconds();

  private static final String LOAD_DAY = "date_add(date(at), if(pmod(hash(id), 20) = 0, 1, 0))";
  private static final String DATE_ID = "datediff(date(at), date'2015-01-01') AS date_id";

  private Shop() {}

  /** Creates the database {@code shop}, and makes it current. */
  static void load(Spark spark, Path directory) {
    spark.sql("CREATE DATABASE shop LOCATION '" + directory.resolve("shop") + "'");
    spark.sql("USE shop");
    spark.sql(
        "CREATE TABLE calendar USING parquet AS SELECT int(id) AS date_id, day, year(day) AS year,"
            + " quarter(day) AS quarter, month(day) AS month"
            + " FROM (SELECT id, date_add(date'2015-01-01', int(id)) AS day FROM range(5000))");
    spark.sql(
        ("CREATE TABLE customers USING parquet AS SELECT int(id) AS customer_id, md5(string(id)) AS"
                + " name, concat('country ', %s) AS country, concat('segment ', %s) AS segment"
                + " FROM range(%d)")
            .formatted(random(1, 40), random(2, 5), CUSTOMERS));
    spark.sql(
        ("CREATE TABLE products USING parquet AS SELECT int(id) AS product_id, md5(string(id)) AS"
                + " name, concat('category ', %s) AS category FROM range(%d)")
            .formatted(random(3, 30), PRODUCTS));
    createFacts(
        spark,
        "orders",
        ORDERS,
        LOAD_DAY,
        "id AS order_id",
        random(4, CUSTOMERS) + " AS customer_id",
        "at AS ordered_at",
        DATE_ID,
        "concat('status ', " + random(5, 4) + ") AS status",
        money(6) + " AS total");
    createFacts(
        spark,
        "order_lines",
        ORDERS * LINES_PER_ORDER,
        "trunc(" + LOAD_DAY + ", 'month')",
        "id DIV " + LINES_PER_ORDER + " AS order_id",
        random(7, PRODUCTS) + " AS product_id",
        DATE_ID,
        random(8, 10) + " + 1 AS quantity",
        money(9) + " AS price");
    createFacts(
        spark,
        "events",
        EVENTS,
        LOAD_DAY,
        "id AS event_id",
        random(10, CUSTOMERS) + " AS customer_id",
        "at AS happened_at",
        "concat('kind ', " + random(11, 12) + ") AS kind");
  }

  /** The expressions can use {@code id}, and {@code at}, which spreads the ids over the year. */
  private static void createFacts(
      Spark spark, String table, long rows, String loaded, String... columns) {
    spark.sql(
        ("CREATE TABLE %s USING parquet PARTITIONED BY (loaded) AS SELECT %s, %s AS loaded FROM"
             + " (SELECT id, timestamp_seconds(unix_timestamp(date'2024-01-01') + id * %d DIV %d)"
             + " AS at FROM range(%5$d))")
            .formatted(table, String.join(", ", columns), loaded, SECONDS_IN_YEAR, rows));
  }

  private static String random(int seed, int values) {
    return "pmod(hash(id, %d), %d)".formatted(seed, values);
  }

  private static String money(int seed) {
    return "CAST(" + random(seed, 50_000) + " / 100 AS DECIMAL(7, 2))";
  }
}
