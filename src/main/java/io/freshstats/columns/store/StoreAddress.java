package io.freshstats.columns.store;

import com.google.auto.value.AutoValue;
import io.freshstats.support.Failures;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/** Where the store is, and how to log in. */
@AutoValue
public abstract class StoreAddress {
  private static final String DEFAULT_DIRECTORY = "freshstats_store";
  private static final String DERBY = "jdbc:derby:";

  abstract String url();

  abstract String user();

  abstract String password();

  /**
   * Creates an address; empty text stands for a value that is not set. Without a URL, the store is
   * an embedded Derby database in the working directory.
   */
  public static StoreAddress of(String url, String user, String password) {
    String effective = url.isEmpty() ? DERBY + Paths.get(DEFAULT_DIRECTORY).toAbsolutePath() : url;
    return new AutoValue_StoreAddress(effective, user, password);
  }

  /** The directory of an embedded Derby database, which only one process at a time can open. */
  Optional<Path> embeddedDirectory() {
    return url().matches("jdbc:derby:(?!//|memory:)[^;]+.*")
        ? Optional.of(Paths.get(url().substring(DERBY.length()).split(";", -1)[0]))
        : Optional.empty();
  }

  /** Whether a connection to it shuts other processes out. */
  public boolean isEmbedded() {
    return embeddedDirectory().isPresent();
  }

  /** Whether it is certain, without connecting, that no store has been made here. */
  public boolean isAbsent() {
    return embeddedDirectory().filter(directory -> !Files.exists(directory)).isPresent();
  }

  /** Connects, with each of the named driver properties, such as {@code create}, set to true. */
  Connection connect(String... property) throws SQLException {
    Properties properties = new Properties();
    if (!user().isEmpty()) {
      properties.setProperty("user", user());
    }
    if (!password().isEmpty()) {
      properties.setProperty("password", password());
    }
    for (String name : property) {
      properties.setProperty(name, "true");
    }
    return DriverTimeouts.connect(driver(), url(), properties);
  }

  /**
   * Finds the driver for the URL. DriverManager would not see one that came with {@code --jars}.
   */
  private Driver driver() throws SQLException {
    for (ClassLoader loader :
        Arrays.asList(
            Thread.currentThread().getContextClassLoader(), getClass().getClassLoader())) {
      Iterator<Driver> drivers = ServiceLoader.load(Driver.class, loader).iterator();
      for (int broken = 0; broken < 10; broken++) {
        try {
          while (drivers.hasNext()) {
            Driver driver = drivers.next();
            if (driver.acceptsURL(url())) {
              return driver;
            }
          }
        } catch (ServiceConfigurationError | LinkageError someOtherDriver) {
          // The iterator goes on with the next.
        }
      }
    }
    throw new SQLException("no JDBC driver takes this URL; add one with --jars");
  }

  /**
   * Builds an exception without passwords. Drivers quote the URL in their errors, so the message is
   * masked and no cause is attached.
   */
  StoreException failure(String what) {
    String text = "the store at " + this + " (spark.freshstats.store.url): " + what;
    text = text.replace(url(), toString());
    String hidden = password().isEmpty() ? text : text.replace(password(), "***");
    return new StoreException(Failures.oneLine(Failures.withoutPasswords(hidden)));
  }

  @Override
  public final String toString() {
    // A password among a URL's parameters ends only at the next ampersand.
    return Failures.withoutPasswords(url().replaceAll("(?i)([?&]\\w*password\\d?=)[^&]*", "$1***"));
  }
}
