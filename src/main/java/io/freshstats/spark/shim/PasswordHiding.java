package io.freshstats.spark.shim;

import com.google.common.collect.Maps;
import io.freshstats.support.Failures;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.internal.SQLConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Tuple2;

/**
 * Replaces the application's {@link Secrets} by {@link Placeholders} in every copy that Spark has
 * of its settings. Spark's own redaction is not enough on a shared server: a session can change its
 * patterns, and {@code spark.conf.get} and <code>${system:...}</code> ignore them.
 *
 * <p>The application's settings and the system properties are cleaned when Spark loads the
 * extension. The builder's options, and the copies that Spark has made of them, can be reached only
 * through a session. They are cleaned while Spark builds that session's state, which is before
 * anyone can read the session's settings or copy them into Hive's.
 */
public final class PasswordHiding {
  private static final Logger LOG =
      LoggerFactory.getLogger("io.freshstats.spark.FreshStatsExtension");

  private static final String REDACTION = "spark.redaction.regex";
  private static final String ADVICE = "Keep the password in a Hadoop credential provider.";

  private PasswordHiding() {}

  public static void injectInto(SparkSessionExtensions extensions) {
    // A program that calls the builder's withExtensions has no context yet.
    safely(
        () ->
            Scala.optional(SparkContext$.MODULE$.getActive())
                .ifPresent(PasswordHiding::hideInApplication));
    // Spark asks for a parser each time that it builds a session's state. The parser stays as it
    // is.
    extensions.injectParser(
        (session, parser) -> {
          safely(() -> hideInSession(session));
          return parser;
        });
  }

  /** Runs a step whose failure must not keep the application from starting. */
  private static void safely(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | LinkageError failure) {
      LOG.warn(
          "Sessions may be able to read {}: {}. {}",
          StoreLogin.PASSWORD,
          Failures.describe(failure),
          ADVICE);
    }
  }

  /** Cleans the application's settings and the system properties, and returns the secrets. */
  private static synchronized Secrets hideInApplication(SparkContext context) {
    // The login remembers the current user, who is not yet that of any client.
    StoreLogin.of(context);
    Map<String, String> settings = entries(context.conf());
    Secrets secrets = new Secrets(settings);
    Map<String, String> system = entries(System.getProperties());
    Set<String> changed = new TreeSet<>(hideIn(context.conf(), secrets));
    // The program may have overridden a password that spark-submit gave it, so both are hidden.
    for (Secrets each : Arrays.asList(secrets, new Secrets(system))) {
      Map<String, String> hidden = each.replacements(entries(System.getProperties()).entrySet());
      hidden.forEach(System::setProperty);
      changed.addAll(hidden.keySet());
    }
    if (!changed.isEmpty()) {
      system.putAll(settings);
      system.keySet().retainAll(changed);
      checkRedaction(context, system);
      checkEnvironment(secrets);
    }
    return secrets;
  }

  private static void hideInSession(SparkSession session) {
    Secrets secrets = hideInApplication(session.sparkContext());
    boolean copied = !hideIn(session.sharedState().conf(), secrets).isEmpty();
    Configuration hadoop = session.sharedState().hadoopConf();
    Map<String, String> options = StoreLogin.builderOptions(session);
    Map<String, String> hiddenOptions = secrets.replacements(options.entrySet());
    if (!copied && hiddenOptions.isEmpty()) {
      return;
    }
    secrets.replacements(hadoop).forEach(hadoop::set);
    options.putAll(hiddenOptions);
    PrivateMembers.set(session.getClass(), session, "initialSessionOptions", Scala.map(options));
    NewSessionSettings.request(session.sparkContext().conf(), conf -> hideIn(conf, secrets));
  }

  /** Cleans the settings, and returns the keys of those that held a secret. */
  private static Set<String> hideIn(SparkConf conf, Secrets secrets) {
    Map<String, String> hidden = secrets.replacements(entries(conf).entrySet());
    hidden.forEach(conf::set);
    return hidden.keySet();
  }

  private static void hideIn(SQLConf conf, Secrets secrets) {
    secrets.replacements(Scala.javaMap(conf.getAllConfs()).entrySet()).forEach(conf::setConfString);
  }

  /**
   * Deals with the entries that Spark's redaction misses. Spark has given its settings to the UI
   * and the event log before it loads an extension. The UI can be given them again, but the event
   * log cannot be taken back.
   */
  private static void checkRedaction(SparkContext context, Map<String, String> heldSecrets) {
    Pattern redacted =
        Pattern.compile(context.conf().get(REDACTION, "(?i)secret|password|token|access[.]?key"));
    Set<String> missed = new TreeSet<>();
    heldSecrets.forEach(
        (key, value) -> {
          if (!redacted.matcher(key).find() && !redacted.matcher(value).find()) {
            missed.add(key);
          }
        });
    if (!missed.isEmpty()) {
      PrivateMembers.run(SparkContext.class, context, "postEnvironmentUpdate");
      LOG.warn(
          "{} does not cover the store's password in {}, so an event log has it. {}",
          REDACTION,
          missed,
          ADVICE);
    }
  }

  /** Warns of environment variables that hold a secret, since a JVM cannot change its own. */
  private static void checkEnvironment(Secrets secrets) {
    Set<String> variables =
        new TreeSet<>(secrets.replacements(System.getenv().entrySet()).keySet());
    variables.addAll(Maps.filterValues(System.getenv(), secrets::contains).keySet());
    if (!variables.isEmpty()) {
      LOG.warn(
          "Any session can read the store's password from {} in the environment. {}",
          variables,
          ADVICE);
    }
  }

  private static Map<String, String> entries(SparkConf conf) {
    Map<String, String> entries = new HashMap<>();
    for (Tuple2<String, String> entry : conf.getAll()) {
      entries.put(entry._1(), entry._2());
    }
    return entries;
  }

  private static Map<String, String> entries(Properties properties) {
    Map<String, String> entries = new HashMap<>();
    for (String name : properties.stringPropertyNames()) {
      entries.put(name, properties.getProperty(name, ""));
    }
    return entries;
  }
}
