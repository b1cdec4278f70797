package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.SparkSettings.ADAPTIVE_EXCLUDED_RULES;
import static io.freshstats.spark.shim.SparkSettings.UNSAFE_ADAPTIVE_RULES;

import java.util.Collections;
import org.apache.spark.internal.config.ConfigReader;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Makes a session's adaptive optimizer find the {@linkplain SparkSettings#UNSAFE_ADAPTIVE_RULES
 * unsafe rules} among the excluded ones, whatever the session sets or resets.
 *
 * <p>Spark reads each of its settings through the session's {@link ConfigReader}. This class takes
 * the place of that reader and appends the rules to one answer. The stored settings do not change.
 */
public final class UnsafeRuleExclusion extends ConfigReader {
  private static final String RULES = String.join(",", UNSAFE_ADAPTIVE_RULES);

  private final ConfigReader original;

  private UnsafeRuleExclusion(ConfigReader original) {
    super(Collections.<String, String>emptyMap());
    this.original = original;
  }

  /** Excludes the rules for the rest of the session's life. A second call does nothing. */
  public static void installIn(SparkSession session) {
    SQLConf conf = session.sessionState().conf();
    synchronized (conf) {
      if (!isInstalledIn(session)) {
        PrivateMembers.set(SQLConf.class, conf, "reader", new UnsafeRuleExclusion(conf.reader()));
      }
    }
  }

  public static boolean isInstalledIn(SparkSession session) {
    return session.sessionState().conf().reader() instanceof UnsafeRuleExclusion;
  }

  @Override
  public Option<String> get(String key) {
    Option<String> value = original.get(key);
    if (!key.equals(ADAPTIVE_EXCLUDED_RULES)) {
      return value;
    }
    return Option.apply(value.isDefined() ? value.get() + "," + RULES : RULES);
  }

  @Override
  public String substitute(String input) {
    return original.substitute(input);
  }
}
