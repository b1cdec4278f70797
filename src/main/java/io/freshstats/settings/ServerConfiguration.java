package io.freshstats.settings;

import org.apache.hadoop.conf.Configuration;

/**
 * What we put into the metastore's own configuration, from which it answers the commands' {@code
 * get_config_value}.
 */
public final class ServerConfiguration {
  /**
   * Why the listener refused to start. It is no setting. The commands could not work it out, since
   * the metastore keeps its database's keys secret.
   */
  public static final String IDLE_REASON = SettingsReader.PREFIX + "idle.reason";

  private ServerConfiguration() {}

  /** Lets our {@code -D} options override the files, as Hive itself does from release 3 on. */
  public static void applySystemProperties(Configuration configuration) {
    for (String key : System.getProperties().stringPropertyNames()) {
      if (key.startsWith(SettingsReader.PREFIX)) {
        configuration.set(key, System.getProperty(key, ""));
      }
    }
  }
}
