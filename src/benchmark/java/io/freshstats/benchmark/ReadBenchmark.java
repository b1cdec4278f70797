package io.freshstats.benchmark;

import io.freshstats.testing.Client;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.guests.IdlePreListener;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;

/** What FreshStats costs a client that reads or alters a table, and how long a check takes. */
final class ReadBenchmark {
  private interface Call {
    Object on(Client client) throws TException;
  }

  private static final int CALLS_IN_A_ROW = 40;
  private static final int ALTERS_IN_A_ROW = 10;

  private ReadBenchmark() {}

  static void run(Path directory) throws Exception {
    Path data = Lake.writePartitions(directory.resolve("data"), 1000);
    String idle = IdlePreListener.class.getName();
    try (Lake stock = new Lake(directory.resolve("stock"), MetastoreConfig::withoutListener);
        Lake hooked =
            new Lake(
                directory.resolve("hooked"),
                config -> config.withoutListener().set(MetastoreConfig.PRE_LISTENERS, idle));
        Lake fresh = new Lake(directory.resolve("fresh"), config -> config)) {
      for (Lake lake : List.of(stock, hooked, fresh)) {
        lake.create("t10", data, 10);
        lake.create("t1000", data, 1000);
      }
      fresh.announce("t10");
      fresh.announce("t1000");
      fresh.awaitRows("t1000", 1000);

      Report.table(
          "Call",
          "Stock",
          "A pre-event listener that does nothing",
          "Both listeners",
          "To stock",
          "To that listener");
      compare("get_table", client -> client.get("t10"), true, stock, hooked, fresh);
      compare("get_partition", client -> client.get("t10", 7), false, stock, hooked, fresh);

      compareAlters(stock, hooked, fresh);
      Report.table("get_table with a check, of a table with", "Time");
      Client client = fresh.metastore.client();
      Report.row("10 partitions", Samples.inTurn(1, 5, () -> afterInterval(client, "t10")).get(0));
      Report.row(
          "1,000 partitions", Samples.inTurn(5, 7, () -> afterInterval(client, "t1000")).get(0));
    }
  }

  /** An alter of a comment, for which the client waits for no listing. Its read is not timed. */
  private static void compareAlters(Lake stock, Lake hooked, Lake fresh) throws Exception {
    List<Samples> times =
        Samples.inTurn(100, 60, () -> alters(stock), () -> alters(hooked), () -> alters(fresh));
    report("alter_table", true, times);
  }

  private static double alters(Lake lake) throws Exception {
    Client client = lake.metastore.client();
    Samples calls = new Samples();
    for (int i = 0; i < ALTERS_IN_A_ROW; i++) {
      Table table = client.get("t10");
      table.putToParameters("comment", "at " + System.nanoTime());
      calls.add(Samples.millis(() -> client.send(table)));
    }
    return calls.median();
  }

  private static double afterInterval(Client client, String table) throws Exception {
    Lake.letChecksLapse();
    return Samples.millis(() -> client.get(table));
  }

  private static void compare(
      String name, Call call, boolean toStock, Lake stock, Lake hooked, Lake fresh)
      throws Exception {
    List<Samples> times =
        Samples.inTurn(
            100,
            60,
            () -> median(call, stock),
            () -> median(call, hooked),
            () -> median(call, fresh));
    report(name, toStock, times);
  }

  private static void report(String name, boolean toStock, List<Samples> times) throws IOException {
    double ours = times.get(2).median();
    String peer = toStock ? "stock" : "an idle pre-event listener";
    Report.compare(name + ", beside " + peer, ours, times.get(toStock ? 0 : 1).median());
    Report.row(
        name,
        times.get(0),
        times.get(1),
        times.get(2),
        ours / times.get(0).median(),
        ours / times.get(1).median());
  }

  private static double median(Call call, Lake lake) throws Exception {
    Samples calls = new Samples();
    for (int i = 0; i < CALLS_IN_A_ROW; i++) {
      calls.add(Samples.millis(() -> call.on(lake.metastore.client())));
    }
    return calls.median();
  }
}
