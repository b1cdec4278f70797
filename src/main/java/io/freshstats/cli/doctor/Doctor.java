package io.freshstats.cli.doctor;

import io.freshstats.catalog.MetastorePool;
import io.freshstats.cli.CommandException;
import io.freshstats.cli.ListenerState;
import io.freshstats.cli.MetastoreJdbc;
import io.freshstats.cli.MetastoreOptions;
import io.freshstats.cli.Site;
import io.freshstats.hive.MetastoreException;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.jdbc.DirectConnection;
import io.freshstats.jdbc.UnsupportedMetastoreException;
import io.freshstats.support.Failures;
import io.freshstats.support.Version;
import java.io.File;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/** The checks of an installation, made from the metastore's own files and classpath. */
final class Doctor {
  /** What one check found, and if that is a fault, how to fix it. */
  static final class Check {
    final String name;
    final String finding;
    final Optional<String> remedy;

    private Check(String name, String finding, @Nullable String remedy) {
      this.name = name;
      this.finding = finding;
      this.remedy = Optional.ofNullable(remedy);
    }

    boolean isSound() {
      return !remedy.isPresent();
    }
  }

  private static final String RESTART = ", and restart the metastore";
  private static final String SUPPORTED_HIVE = "(2\\.3|3\\.[01]|4\\.[012])([.-].*)?";

  private final Site site;
  private final ListenerState configured;
  private final Optional<String> uri;
  private @Nullable ListenerState running;
  private String whyUnreachable = "";

  Doctor(MetastoreOptions options) {
    site = new Site(options.site);
    configured = ListenerState.configured(site);
    uri = site.uri(options);
    if (uri.isPresent()) {
      try (RemoteMetastore metastore = site.connect(options)) {
        running = ListenerState.running(site, metastore);
      } catch (CommandException | MetastoreException e) {
        whyUnreachable = Failures.oneLine(String.valueOf(e.getMessage()));
      }
    }
  }

  List<Check> examine() {
    return Arrays.asList(jar(), registration(), settings(), version(), database(), server());
  }

  private boolean runsListener() {
    return running != null && running.registered;
  }

  /** The launcher puts this command's own jar first. All that follows is the metastore's. */
  private Check jar() {
    String[] classpath = System.getProperty("java.class.path").split(File.pathSeparator, -1);
    Map<String, String> versions = new TreeMap<>();
    for (String entry : Arrays.asList(classpath).subList(1, classpath.length)) {
      try (JarFile jar = new JarFile(entry)) {
        if (jar.getEntry(ListenerState.CLASS_NAME.replace('.', '/') + ".class") != null) {
          Attributes manifest = jar.getManifest().getMainAttributes();
          versions.put(
              new File(entry).getCanonicalPath(), manifest.getValue("Implementation-Version"));
        }
      } catch (IOException notAJar) {
        // Configuration directories are on the classpath too.
      }
    }
    if (versions.size() > 1) {
      return new Check("jar", "there are several: " + versions, "remove all but one" + RESTART);
    }
    if (versions.isEmpty()) {
      return runsListener()
          ? new Check("jar", "not on this classpath, but the server has loaded it", null)
          : new Check(
              "jar",
              "freshstats.jar is not among the metastore's jars",
              "run deploy/install, or set METASTORE_HOME or HIVE_HOME if it is installed");
    }
    Map.Entry<String, String> only = versions.entrySet().iterator().next();
    return new Check(
        "jar",
        only.getKey() + ", release " + only.getValue(),
        Version.get().equals(only.getValue())
            ? null
            : "run deploy/install to bring it to " + Version.get() + RESTART);
  }

  private Check registration() {
    String name = "registration";
    String transactional = "metastore.transactional.event.listeners";
    if (ListenerState.isIn(site.get(transactional, "hive." + transactional).orElse(""))) {
      return new Check(
          name,
          "it is a transactional listener, and so would list files before changes are committed",
          "move it to " + ListenerState.HIVE_KEY + RESTART);
    }
    if (configured.registered) {
      return new Check(name, ListenerState.CLASS_NAME + " is among the listeners", null);
    }
    if (ListenerState.isIn(site.get(ListenerState.HIVE_KEY).orElse(""))) {
      return new Check(
          name,
          ListenerState.METASTORE_KEY + " overrides " + ListenerState.HIVE_KEY,
          "add " + ListenerState.CLASS_NAME + " to the former" + RESTART);
    }
    return runsListener()
        ? new Check(name, "not in the files here, but the server runs with it", null)
        : new Check(
            name,
            ListenerState.CLASS_NAME + " is not in " + ListenerState.HIVE_KEY,
            "run deploy/install" + RESTART);
  }

  private Check settings() {
    List<String> unknown = configured.settings.unknownKeys();
    Optional<String> fault = configured.settingsFault();
    if (!fault.isPresent() && !unknown.isEmpty()) {
      fault = Optional.of("these keys mean nothing: " + String.join(", ", unknown));
    }
    return fault
        .map(what -> new Check("settings", what, "correct that (see docs/settings.md)" + RESTART))
        .orElse(new Check("settings", "valid", null));
  }

  private static Check version() {
    for (String source :
        Arrays.asList(
            "org.apache.hadoop.hive.metastore.utils.MetastoreVersionInfo",
            "org.apache.hive.common.util.HiveVersionInfo")) {
      try {
        String version = (String) Class.forName(source).getMethod("getVersion").invoke(null);
        if (version.matches("\\d.*")) {
          String remedy = version.matches(SUPPORTED_HIVE) ? null : "use a metastore of 2.3 to 4.2";
          return new Check("version", "Hive " + version, remedy);
        }
      } catch (ReflectiveOperationException e) {
        // Each distribution has only one of the two.
      }
    }
    return new Check("version", "Hive's jars do not tell it", "set METASTORE_HOME or HIVE_HOME");
  }

  private Check database() {
    String name = "database";
    try {
      MetastorePool.checkRawStore(site.configuration());
      if (MetastoreJdbc.isEmbedded(site)) {
        // Opening it here would lock the metastore out.
        return new Check(name, "embedded Derby", null);
      }
      try (DirectConnection connection = MetastoreJdbc.connect(site)) {
        MetastoreJdbc.checkedDatabase(connection);
        return new Check(name, connection.product(), null);
      }
    } catch (UnsupportedMetastoreException e) {
      return new Check(
          name, String.valueOf(e.getMessage()), "change that; until then FreshStats stays idle");
    } catch (SQLException e) {
      return new Check(name, MetastoreJdbc.describe(e), MetastoreJdbc.ADVICE);
    }
  }

  private Check server() {
    String name = "server";
    if (!uri.isPresent()) {
      return new Check(name, "not asked, because no address is known; --uri gives one", null);
    }
    if (running == null) {
      return new Check(name, whyUnreachable, "start it, or correct the address");
    }
    return running
        .whyIdle()
        .map(
            why ->
                new Check(
                    name, uri.get() + " writes nothing: " + why, "clear any fault above" + RESTART))
        .orElse(new Check(name, uri.get() + " runs the listener", null));
  }
}
