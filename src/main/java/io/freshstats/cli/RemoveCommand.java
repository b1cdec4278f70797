package io.freshstats.cli;

import com.google.common.collect.Lists;
import io.freshstats.hive.MetastoreException;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.jdbc.DirectConnection;
import io.freshstats.jdbc.UnsupportedMetastoreException;
import io.freshstats.stats.TableName;
import io.freshstats.support.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "remove",
    description = {
      "Takes out the statistics that FreshStats wrote, which would go stale without it.",
      "Run it on the metastore's host, with the listener off. What ANALYZE wrote stays. Without"
          + " --yes it only shows what it would do."
    },
    footer = {
      "  freshstats remove",
      "  freshstats remove --yes",
      "  freshstats remove 'scratch.*' --yes"
    })
final class RemoveCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "PATTERN",
      description = "DATABASE.TABLE, or either alone, with * and ?. By default, every table.")
  List<String> patterns = new ArrayList<>();

  @Option(names = "--yes", description = "Goes ahead after showing the plan.")
  boolean confirmed;

  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() {
    TablePatterns wanted = new TablePatterns(patterns);
    Site site = new Site(options.site);
    try (DirectConnection connection = MetastoreJdbc.connect(site)) {
      Removal removal = new Removal(MetastoreJdbc.checkedDatabase(connection), terminal);
      List<Removal.Item> plan = removal.plan(name -> wanted.match(name) && isInCatalog(name));
      wanted.requireEachMatched();
      print(plan);
      if (confirmed) {
        checkListenerOff(site, plan);
        for (Removal.Item item : plan) {
          removal.carryOut(item.table);
        }
        if (wanted.isEverything() && options.catalog == null) {
          removal.forgetSweep();
        }
      }
      return conclude(plan);
    } catch (SQLException e) {
      String why = "cannot use the metastore's database (" + MetastoreJdbc.describe(e) + "); ";
      throw new CommandException(why + MetastoreJdbc.ADVICE, e);
    } catch (UnsupportedMetastoreException e) {
      throw new CommandException(e.getMessage() + "; FreshStats has written nothing there", e);
    }
  }

  private boolean isInCatalog(TableName name) {
    return options.catalog == null || options.catalog.equalsIgnoreCase(name.catalog());
  }

  /**
   * Fails if an active listener covers any table in the plan. That listener would write the
   * statistics again after the command had reported them removed.
   */
  private void checkListenerOff(Site site, List<Removal.Item> plan) {
    if (MetastoreJdbc.isEmbedded(site)) {
      // We have the database open, so the metastore is stopped.
      return;
    }
    ListenerState listener;
    try (RemoteMetastore metastore = site.connect(options)) {
      listener = ListenerState.running(site, metastore);
    } catch (CommandException | MetastoreException noServerToAsk) {
      listener = ListenerState.configured(site);
    }
    for (Removal.Item item : plan) {
      if (!listener.whyIdle().isPresent() && listener.settings.eligibility().covers(item.table)) {
        throw new CommandException(
            "the listener is on and covers "
                + item.table
                + "; run deploy/install --undo or set hive.freshstats.enabled=false, and restart"
                + " every metastore first");
      }
    }
  }

  private void print(List<Removal.Item> plan) {
    if (!plan.isEmpty()) {
      terminal.row("TABLE", "PARTITIONS", "TO REMOVE");
      for (Removal.Item item : plan) {
        String partitions = Quantities.number(OptionalLong.of(item.partitions));
        terminal.row(item.table.toString(), partitions, item.describe());
      }
      terminal.endTable(1);
      terminal.line("");
    }
  }

  private int conclude(List<Removal.Item> plan) {
    List<Json> tables = Lists.transform(plan, Removal.Item::toJson);
    terminal.result(new Json().put("removed", confirmed).put("tables", tables));
    String count = Quantities.count(plan.size(), "table");
    if (plan.isEmpty()) {
      terminal.line("There is nothing to remove.");
    } else if (confirmed) {
      terminal.line("Removed these from " + count + ".");
    } else {
      terminal.line("Nothing has been changed. To remove these from " + count + ", add --yes.");
    }
    return confirmed || plan.isEmpty() ? ExitCode.DONE : ExitCode.STALE;
  }
}
