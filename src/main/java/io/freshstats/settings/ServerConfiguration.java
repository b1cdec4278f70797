package io.freshstats.settings;

import java.time.Duration;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** Our part of the metastore's own configuration. */
public final class ServerConfiguration {
  private static final Duration HIVES_CLIENT_TIMEOUT = Duration.ofMinutes(10);

  private ServerConfiguration() {}

  /** Lets our {@code -D} options override the files, as Hive itself does from release 3 on. */
  public static void applySystemProperties(Configuration configuration) {
    for (String key : System.getProperties().stringPropertyNames()) {
      if (key.startsWith(SettingsReader.PREFIX)) {
        configuration.set(key, System.getProperty(key, ""));
      }
    }
  }

  /** What a command needs in order to measure as the listener does. */
  public static Map<String, String> ofInterest(Configuration configuration) {
    return configuration.getValByRegex(
        "^(hive\\.freshstats\\..*|(hive\\.)?metastore\\.warehouse\\.dir|hive\\.security\\.metastore\\.authorization\\.manager)$");
  }

  /** How long the metastore expects its clients to wait for an answer. */
  public static Duration clientTimeout(Configuration configuration) {
    String key = "metastore.client.socket.timeout";
    String value = configuration.get(key, configuration.get("hive." + key, "")).trim();
    // Hive takes a bare number for seconds, and has longer names for the units than we do.
    String inOurUnits =
        value.matches("\\d+")
            ? value + "s"
            : value.replaceFirst("(?i)(?<=\\d)(ms|s|m|h|d)[a-z]*$", "$1");
    return Units.duration(inOurUnits)
        .filter(timeout -> !timeout.isZero())
        .orElse(HIVES_CLIENT_TIMEOUT);
  }
}
