package io.freshstats.cli;

import static io.freshstats.cli.Check.fault;
import static io.freshstats.cli.Check.sound;
import static io.freshstats.cli.install.SparkDefaults.STORE_URL;
import static io.freshstats.cli.install.SparkDefaults.STORE_USER;
import static io.freshstats.columns.store.StoreHealth.CURRENT_FORMAT;

import com.google.common.base.Throwables;
import io.freshstats.cli.install.SparkDefaults;
import io.freshstats.cli.install.SparkJars;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.columns.store.StoreException;
import io.freshstats.columns.store.StoreHealth;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.apache.hadoop.conf.Configuration;

/**
 * The checks of the store for column statistics, made with Spark's own settings and JDBC driver.
 * They never create or change the store. They stop at the first one on which the others depend.
 */
final class StoreDoctor {
  private static final String PASSWORD = "spark.freshstats.store.password";
  private static final String HADOOP_PREFIX = "spark.hadoop.";
  private static final String PROVIDERS = "hadoop.security.credential.provider.path";
  private static final String LOGIN = "store-login";
  private static final String GRANT = "grant that as the script in deploy/store does";
  private static final int LOGIN_SECONDS = 15;
  private static final int MAX_BROKEN_DRIVERS = 10;

  private final Site site;
  private final Path file;
  private final SparkJars jars;

  /** Those of spark-defaults.conf, with {@code --conf} on top as in spark-submit. */
  private final Map<String, String> settings;

  private final Map<String, Check> checks = new LinkedHashMap<>();

  StoreDoctor(Site site, SparkDefaults defaults, SparkJars jars) {
    this.site = site;
    this.file = defaults.path;
    this.jars = jars;
    settings = new HashMap<>(defaults.settings());
    settings.putAll(site.overrides());
  }

  private String setting(String key) {
    return settings.getOrDefault(key, "").trim();
  }

  /** Each check by its name, in the order of the report. */
  Map<String, Check> examine() throws IOException {
    String url = setting(STORE_URL);
    if (StoreAddress.of(url, "", "").isEmbedded()) {
      // Opening it here would lock an application out.
      checks.put(
          LOGIN,
          sound(
              "embedded Derby, which is not opened here",
              "it serves one process at a time; set " + STORE_URL + " to a database on a server"));
      return checks;
    }
    List<URL> classpath = new ArrayList<>();
    for (Path jar : jars.local()) {
      classpath.add(jar.toUri().toURL());
    }
    // This command's own classpath is left out, because a driver on it is of no use to Spark.
    ClassLoader javaItself = ClassLoader.getSystemClassLoader().getParent();
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader ofSpark = new URLClassLoader(classpath.toArray(new URL[0]), javaItself)) {
      Optional<Driver> driver = findDriver(ofSpark, url);
      checks.put("store-driver", driver(driver, url));
      Optional<String> password = driver.isPresent() ? password() : Optional.empty();
      if (password.isPresent()) {
        Thread.currentThread().setContextClassLoader(ofSpark);
        logIn(StoreAddress.of(url, setting(STORE_USER), password.get()));
      }
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
    return checks;
  }

  private static Optional<Driver> findDriver(ClassLoader loader, String url) {
    Iterator<Driver> drivers = ServiceLoader.load(Driver.class, loader).iterator();
    for (int broken = 0; broken < MAX_BROKEN_DRIVERS; broken++) {
      try {
        while (drivers.hasNext()) {
          Driver driver = drivers.next();
          if (driver.acceptsURL(url)) {
            return Optional.of(driver);
          }
        }
      } catch (ServiceConfigurationError | LinkageError | SQLException someOtherDriver) {
        // The iterator goes on with the next.
      }
    }
    return Optional.empty();
  }

  private Check driver(Optional<Driver> driver, String url) {
    if (driver.isPresent()) {
      return sound(driver.get().getClass().getName());
    }
    String missing =
        "no jar of Spark's on this host has a JDBC driver for " + Failures.withoutPasswords(url);
    if (!jars.elsewhere().isEmpty()) {
      return sound(
          missing,
          "Spark fetches other jars when it starts, so the store is not checked; put a copy of the"
              + " driver among Spark's jars to check it");
    }
    return fault(
        missing, "copy the driver to Spark's jars, or correct " + STORE_URL + " in " + file);
  }

  /**
   * Returns the password from the settings or else from Hadoop's credential providers, and empty
   * text if neither has one. Notes a fault and returns nothing if a provider cannot be read.
   */
  private Optional<String> password() {
    if (hasPlainPassword()) {
      return Optional.of(setting(PASSWORD));
    }
    try {
      char[] password = hadoopConfiguration().getPassword(PASSWORD);
      return Optional.of(password == null ? "" : new String(password));
    } catch (IOException | RuntimeException e) {
      checks.put(
          LOGIN,
          fault(
              "the password cannot be read: "
                  + Failures.withoutPasswords(Failures.describe(Throwables.getRootCause(e))),
              "correct " + PROVIDERS + ", or run this as a user who may read that provider"));
      return Optional.empty();
    }
  }

  /** Whether the password is in its own setting or in the URL. Spark then asks no provider. */
  private boolean hasPlainPassword() {
    String url = setting(STORE_URL);
    return !setting(PASSWORD).isEmpty() || !Failures.withoutPasswords(url).equals(url);
  }

  /** Hadoop's configuration as Spark builds it, from the site files and its own settings. */
  private Configuration hadoopConfiguration() throws IOException {
    Configuration hadoop = site.configuration();
    for (String name : Arrays.asList("core-site.xml", "hive-site.xml")) {
      if (Files.isRegularFile(file.resolveSibling(name))) {
        hadoop.addResource(file.resolveSibling(name).toUri().toURL());
      }
    }
    settings.forEach(
        (key, value) -> {
          if (key.startsWith(HADOOP_PREFIX)) {
            hadoop.set(key.substring(HADOOP_PREFIX.length()), value);
          }
        });
    return hadoop;
  }

  private void logIn(StoreAddress address) {
    DriverManager.setLoginTimeout(LOGIN_SECONDS);
    String user = setting(STORE_USER).isEmpty() ? "" : " as " + setting(STORE_USER);
    StoreHealth health;
    try {
      health = StoreHealth.of(address);
    } catch (StoreException e) {
      checks.put(
          LOGIN,
          fault(
              String.valueOf(e.getMessage()),
              "check that the database runs, the URL, the user, the password, and the grants in"
                  + " deploy/store"));
      return;
    }
    String loggedIn = "logged in to " + address + user;
    String plain =
        "the password is in plain text; a credential provider can hold it (see docs/operations.md)";
    checks.put(LOGIN, hasPlainPassword() ? sound(loggedIn, plain) : sound(loggedIn));
    checks.put("store-grants", grants(health));
    checks.put("store-format", format(health.format()));
  }

  private Check grants(StoreHealth health) {
    if (health.format() == 0 || health.format() > CURRENT_FORMAT) {
      return sound(
          "not checked, because the store has no tables of a format that this release knows");
    }
    if (health.readProblem().isPresent()) {
      return fault("the login cannot read " + health.readProblem().get(), GRANT);
    }
    if (!health.writeProblem().isPresent()) {
      return sound("the login can read and write");
    }
    for (String key :
        Arrays.asList("spark.freshstats.analyze.on.write", "spark.freshstats.analyze.sql")) {
      if (setting(key).equalsIgnoreCase("true")) {
        return fault(
            key + " is true, but the login cannot write to " + health.writeProblem().get(),
            "use the login that analyzes, or " + GRANT);
      }
    }
    return sound("the login can only read, which is enough for queries but not for an analysis");
  }

  private static Check format(int format) {
    if (format > CURRENT_FORMAT) {
      return fault(
          "format "
              + format
              + ", which this release refuses because it knows only up to "
              + CURRENT_FORMAT,
          "upgrade FreshStats in this Spark");
    }
    if (format == 0) {
      return sound("the database is empty; the first analysis will create the store's tables");
    }
    if (format < CURRENT_FORMAT) {
      return sound(
          "format " + format + ", which the next analysis will migrate to " + CURRENT_FORMAT);
    }
    return sound("format " + format);
  }
}
