package io.freshstats.spark.optimizer;

import static io.freshstats.spark.shim.SparkSettings.ADAPTIVE_EXCLUDED_RULES;
import static io.freshstats.spark.shim.SparkSettings.UNSAFE_ADAPTIVE_RULES;

import io.freshstats.spark.shim.SparkSettings;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Switches off the rules of adaptive execution that give wrong results if a row estimate is low.
 */
final class AdaptiveGuard {
  /**
   * Lists the exclusions that we added. It is a session setting, so a cloned session inherits it.
   */
  private static final String ADDED_RULES = "spark.freshstats.internal.addedRules";

  private AdaptiveGuard() {}

  /**
   * Excludes the unsafe rules while the guard is needed, and removes our exclusions when it is not.
   * The user's own exclusions stay.
   */
  static void apply(SparkSession session, SparkSettings settings) {
    SQLConf conf = session.sessionState().conf();
    synchronized (conf) {
      Set<String> excluded = settings.rules(ADAPTIVE_EXCLUDED_RULES);
      Set<String> added = settings.rules(ADDED_RULES);
      if (settings.guardsAdaptiveExecution() && settings.adaptsOnRows()) {
        UNSAFE_ADAPTIVE_RULES.stream().filter(excluded::add).forEach(added::add);
      } else {
        excluded.removeAll(added);
        added.clear();
      }
      setRules(conf, settings, ADAPTIVE_EXCLUDED_RULES, excluded);
      setRules(conf, settings, ADDED_RULES, added);
    }
  }

  private static void setRules(
      SQLConf conf, SparkSettings settings, String key, Set<String> rules) {
    if (rules.equals(settings.rules(key))) {
      return;
    }
    if (rules.isEmpty()) {
      conf.unsetConf(key);
    } else {
      conf.setConfString(key, String.join(",", rules));
    }
  }
}
