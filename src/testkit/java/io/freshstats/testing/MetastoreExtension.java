package io.freshstats.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Starts real metastores, and the servers around them, for a test class. What a test starts ends
 * with that test, and what is started before the tests ends with the class. Data and logs stay
 * under {@code target/it} until the next run.
 */
public final class MetastoreExtension
    implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  private final Deque<AutoCloseable> started = new ArrayDeque<>();
  private Path root;
  private int directories;
  private int startedBeforeTest;

  @Override
  public void beforeAll(ExtensionContext context) {
    root = Runtimes.TARGET.resolve("it").resolve(context.getRequiredTestClass().getSimpleName());
    Directories.delete(root);
  }

  public Path newDirectory(String name) throws IOException {
    return Files.createDirectories(root.resolve(++directories + "-" + name));
  }

  public Metastore start(MetastoreConfig config) throws IOException {
    return closeLater(config.start(newDirectory("metastore-" + config.version)));
  }

  public DatabaseServer start(DatabaseServer.Product product) throws Exception {
    return closeLater(DatabaseServer.start(product));
  }

  public Spark startSpark(Metastore metastore, Map<String, String> settings) throws IOException {
    return startSpark(Spark.Version.V3_5, metastore, settings);
  }

  public Spark startSpark(Spark.Version version, Metastore metastore, Map<String, String> settings)
      throws IOException {
    Map<String, String> all = new HashMap<>(metastore.sparkSettings());
    all.putAll(settings);
    return closeLater(Spark.start(version, newDirectory("spark"), all));
  }

  public Trino startTrino(Metastore metastore) throws IOException {
    return closeLater(Trino.start(newDirectory("trino"), metastore));
  }

  public Hive startHive(Metastore metastore) throws IOException {
    return closeLater(Hive.start(newDirectory("hive"), metastore));
  }

  public <T extends AutoCloseable> T closeLater(T resource) {
    started.push(resource);
    return resource;
  }

  /** Ends everything, for a class that runs once for each of several arguments. */
  public void closeAll() throws Exception {
    closeDownTo(0);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    startedBeforeTest = started.size();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    closeDownTo(startedBeforeTest);
  }

  @Override
  public void afterAll(ExtensionContext context) throws Exception {
    closeAll();
  }

  private void closeDownTo(int size) throws Exception {
    while (started.size() > size) {
      started.pop().close();
    }
  }
}
