package io.freshstats.cli.doctor;

import io.freshstats.cli.ExitCode;
import io.freshstats.cli.MetastoreOptions;
import io.freshstats.cli.Terminal;
import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "doctor",
    description = {
      "Checks the installation, and says how to fix each fault.",
      "Run it on the metastore's host, with METASTORE_HOME or HIVE_HOME set."
    },
    footer = {
      "  HIVE_HOME=/opt/hive freshstats doctor",
      "  freshstats doctor --uri thrift://localhost:9083 --json"
    })
public final class DoctorCommand implements Callable<Integer> {
  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() {
    List<Doctor.Check> checks = new Doctor(options).examine();
    List<List<String>> rows = new ArrayList<>();
    List<Json> results = new ArrayList<>();
    for (Doctor.Check check : checks) {
      rows.add(Arrays.asList(check.isSound() ? "ok" : "FAULT", check.name, check.finding));
      check.remedy.ifPresent(remedy -> rows.add(Arrays.asList("", "", "To fix it: " + remedy)));
      results.add(
          new Json()
              .put("check", check.name)
              .put("ok", check.isSound())
              .put("finding", check.finding)
              .put("remedy", check.remedy));
    }
    boolean sound = checks.stream().allMatch(Doctor.Check::isSound);
    terminal.table(rows);
    terminal.result(new Json().put("ok", sound).put("checks", results));
    return sound ? ExitCode.DONE : ExitCode.STALE;
  }
}
