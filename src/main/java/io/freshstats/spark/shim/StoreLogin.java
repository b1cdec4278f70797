package io.freshstats.spark.shim;

import com.google.common.base.Equivalence;
import com.google.common.collect.MapMaker;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.PrivilegedAction;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The store's URL and login that an application started with, and the rule for which login a
 * session uses. A session's "own" value is one that it did not inherit from the application.
 *
 * <ul>
 *   <li>A session with a URL of its own uses only its own user and password.
 *   <li>At the application's URL, a session may also bring its own user or password.
 *   <li>The application's password goes only to the application's URL, for the application's user.
 * </ul>
 */
final class StoreLogin {
  static final String URL = "spark.freshstats.store.url";
  static final String USER = "spark.freshstats.store.user";

  /** The setting's name, and also the password's alias in Hadoop's credential providers. */
  static final String PASSWORD = "spark.freshstats.store.password";

  private static final Map<SparkContext, StoreLogin> APPLICATIONS =
      new MapMaker().weakKeys().makeMap();

  private final String url;
  private final String user;

  /** The application's Hadoop settings. A session's could name providers of its user's choice. */
  private final Configuration hadoop;

  /** The user who started the application, as whom the providers are read. */
  private final UserGroupInformation owner;

  /** Null until the credential providers have answered, if no setting holds the password. */
  private @Nullable String password;

  private StoreLogin(SparkContext context) {
    SparkConf conf = context.conf();
    url = Placeholders.reveal(conf.get(URL, "")).trim();
    user = conf.get(USER, "").trim();
    String set = Placeholders.reveal(conf.get(PASSWORD, ""));
    if (!set.isEmpty() || url.isEmpty() || holdsSecret(url)) {
      password = set;
    }
    hadoop = new Configuration(context.hadoopConfiguration());
    try {
      owner = UserGroupInformation.getCurrentUser();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the application's login, which the first call takes from its settings. */
  static StoreLogin of(SparkContext context) {
    return APPLICATIONS.computeIfAbsent(context, StoreLogin::new);
  }

  static boolean holdsSecret(String url) {
    return !Failures.withoutPasswords(url).equals(url);
  }

  StoreAddress addressFor(SparkSession session) {
    String sessionUrl = own(session, URL).map(String::trim).orElse(url);
    Optional<String> ownUser = own(session, USER).map(String::trim);
    Optional<String> ownPassword = own(session, PASSWORD);
    if (!sessionUrl.equals(url)) {
      return StoreAddress.of(sessionUrl, ownUser.orElse(""), ownPassword.orElse(""));
    }
    String sessionUser = ownUser.orElse(user);
    return StoreAddress.of(
        url, sessionUser, ownPassword.orElseGet(() -> sessionUser.equals(user) ? password() : ""));
  }

  /**
   * Returns a setting's value unless the session inherited it from the application.
   *
   * <p>Spark gives a new session the very String objects of the application's settings and of the
   * builder's options. Identity thus tells an inherited user from the same name that the session
   * has set for a database of its own.
   */
  private static Optional<String> own(SparkSession session, String key) {
    String value = session.sessionState().conf().getConfString(key, null);
    if (value == null || Placeholders.isPlaceholder(value)) {
      return Optional.empty();
    }
    String started = session.sparkContext().conf().get(key, "");
    boolean inherited =
        value.equals(started)
            && Stream.of(started, builderOptions(session).get(key))
                .anyMatch(source -> Equivalence.identity().equivalent(source, value));
    return inherited ? Optional.empty() : Optional.of(value);
  }

  /** The options of the builder that made the session, which Spark also gives to new sessions. */
  @SuppressWarnings("unchecked")
  static Map<String, String> builderOptions(SparkSession session) {
    return Scala.javaMap(
        (scala.collection.Map<String, String>) Reflection.call(session, "initialSessionOptions"));
  }

  private synchronized String password() {
    if (password == null) {
      password = owner.doAs((PrivilegedAction<String>) this::readProviders);
    }
    return password;
  }

  private String readProviders() {
    try {
      char[] found = hadoop.getPasswordFromCredentialProviders(PASSWORD);
      return found == null ? "" : new String(found);
    } catch (IOException e) {
      throw new IllegalStateException(
          PASSWORD
              + " cannot be read from hadoop.security.credential.provider.path: "
              + Failures.describe(e.getCause() == null ? e : e.getCause()));
    }
  }
}
