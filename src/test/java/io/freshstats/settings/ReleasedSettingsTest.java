package io.freshstats.settings;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Tables;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Operators' files name these keys, and rely on the defaults of those that they leave out. */
class ReleasedSettingsTest {
  @Test
  void keysAndDefaults() {
    assertThat(Settings.byDefault().defaults().entrySet())
        .map(setting -> setting.getKey() + "=" + setting.getValue())
        .contains(
            "hive.freshstats.enabled=true",
            "hive.freshstats.dry.run=false",
            "hive.freshstats.rows=true",
            "hive.freshstats.wait=1s",
            "hive.freshstats.withdraw.after=5m",
            "hive.freshstats.sweep.period=6h",
            "hive.freshstats.sweep.rate=500",
            "hive.freshstats.count.budget=1GB",
            "hive.freshstats.cache.files=100000",
            "hive.freshstats.queue.tables=10000",
            "hive.freshstats.queue.partitions=100000",
            "hive.freshstats.connections=2",
            "hive.freshstats.threads.list=32",
            "hive.freshstats.threads.read=32",
            "hive.freshstats.threads.scan=4",
            "hive.freshstats.file.timeout=30s",
            "hive.freshstats.schemes=",
            "hive.freshstats.paths=",
            "hive.freshstats.databases.include=*",
            "hive.freshstats.databases.exclude=",
            "hive.freshstats.tables.include=*",
            "hive.freshstats.tables.exclude=");
  }

  @Test
  void aRetiredKeyIsNamedAndStopsNothing() {
    Settings settings = Tables.settings("empty.period", "1m");

    assertThat(settings.retiredKeys()).containsExactly("hive.freshstats.empty.period");
    assertThat(settings.unknownKeys()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"'', 600", "20, 20", "90s, 90", "45sec, 45", "2min, 120", "0, 600", "soon, 600"})
  void theClientsTimeoutIsReadAsHiveSpellsIt(String value, long seconds) {
    Configuration configuration = new Configuration(false);
    configuration.set("hive.metastore.client.socket.timeout", value);

    assertThat(ServerConfiguration.clientTimeout(configuration)).hasSeconds(seconds);
  }
}
