package io.freshstats.stats;

import java.util.Locale;
import java.util.Map;

/** What the property {@code freshstats.enabled} of a database says. */
public enum DatabaseSwitch {
  ON,
  OFF,
  /** The database follows {@code hive.freshstats.enabled.by.default}. */
  UNSET,
  /** The value is neither true nor false. The database follows the default too. */
  INVALID;

  /** The property's name, which is the same on a database and on a table. */
  public static final String KEY = "freshstats.enabled";

  /** Reads the switch from a database's properties. */
  public static DatabaseSwitch of(Map<String, String> properties) {
    return parse(properties.getOrDefault(KEY, ""));
  }

  /** Reads the property's value, in which case and surrounding spaces do not matter. */
  public static DatabaseSwitch parse(String value) {
    switch (value.trim().toLowerCase(Locale.ROOT)) {
      case "true":
        return ON;
      case "false":
        return OFF;
      case "":
        return UNSET;
      default:
        return INVALID;
    }
  }

  /** Whether a database with this switch gets statistics. */
  public boolean isOn(boolean byDefault) {
    return this == ON || (this != OFF && byDefault);
  }
}
