package io.freshstats.cli;

import com.google.common.collect.Lists;
import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "doctor",
    description = {
      "Checks the installation, and says how to fix each fault.",
      "Run it on the metastore's host, with METASTORE_HOME or HIVE_HOME set.",
      "On a Spark host it checks the jar, the extension and the store."
    },
    footer = {
      "  HIVE_HOME=/opt/hive freshstats doctor",
      "  freshstats doctor --spark-home /opt/spark",
      "  freshstats doctor --uri thrift://localhost:9083 --json"
    })
final class DoctorCommand implements Callable<Integer> {
  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final SparkOptions spark = new SparkOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() {
    Map<String, Check> checks = examine();
    List<Json> results = new ArrayList<>();
    checks.forEach(
        (name, check) -> {
          terminal.row(check.isSound() ? "ok" : "FAULT", name, check.observation());
          check.remedy().ifPresent(remedy -> terminal.row("", "", "To fix it: " + remedy));
          check.warnings().forEach(warning -> terminal.row("", "", "Warning: " + warning));
          String warnings =
              String.join("", Lists.transform(check.warnings(), ". Warning: "::concat));
          results.add(
              new Json()
                  .put("check", name)
                  .put("ok", check.isSound())
                  .put("finding", check.observation() + warnings)
                  .put("remedy", check.remedy()));
        });
    boolean sound = checks.values().stream().allMatch(Check::isSound);
    terminal.endTable();
    terminal.result(new Json().put("ok", sound).put("checks", results));
    return sound ? ExitCode.DONE : ExitCode.STALE;
  }

  /** Runs the checks that suit this host: those of a metastore, those of Spark, or both. */
  private Map<String, Check> examine() {
    spark.check();
    Site site = new Site(options.site);
    Doctor metastore = new Doctor(site, options);
    boolean isSparkHost =
        spark.areGiven() || (spark.configuration().isPresent() && !metastore.isOnMetastoreHost());
    Map<String, Check> checks = new LinkedHashMap<>();
    if (isSparkHost) {
      checks.put("server", metastore.server());
    } else {
      checks.putAll(metastore.examine());
    }
    checks.putAll(SparkDoctor.examine(site, spark, /* mayBeUnused= */ !isSparkHost));
    return checks;
  }
}
