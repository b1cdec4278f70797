package io.freshstats.cli;

import static io.freshstats.cli.Check.fault;
import static io.freshstats.cli.Check.sound;
import static io.freshstats.cli.install.Listener.EVENT;
import static io.freshstats.cli.install.Listener.PRE_EVENT;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.freshstats.catalog.MetastorePool;
import io.freshstats.cli.install.Listener;
import io.freshstats.hive.MetastoreException;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.jdbc.DirectConnection;
import io.freshstats.jdbc.UnsupportedMetastoreException;
import io.freshstats.settings.ServerStatus;
import io.freshstats.support.Failures;
import io.freshstats.support.Version;
import java.io.File;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The checks of an installation, made from the metastore's own files and classpath. */
final class Doctor {
  private static final String RESTART = ", and restart the metastore";
  private static final String INSTALL = "run deploy/install" + RESTART;
  private static final String IF_WRITERS_MAY_ALTER =
      "; set hive.freshstats.ask.authorizers=false if everyone who may insert may also alter";
  private static final String SUPPORTED_HIVE = "(2\\.3|3\\.[01]|4\\.[012])([.-].*)?";

  private final Site site;
  private final ListenerState configured;
  private final Optional<String> uri;
  private @Nullable ListenerState running;
  private String whyUnreachable = "";

  Doctor(Site site, MetastoreOptions options) {
    this.site = site;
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

  /** Whether the environment or the files show a metastore's installation on this host. */
  boolean isOnMetastoreHost() {
    return configured.isRegistered()
        || site.get("javax.jdo.option.ConnectionURL").isPresent()
        || Stream.of("METASTORE_HOME", "HIVE_HOME", "FRESHSTATS_CLASSPATH")
            .anyMatch(variable -> !Strings.isNullOrEmpty(System.getenv(variable)));
  }

  /** Each check by its name, in the order of the report. */
  Map<String, Check> examine() {
    return ImmutableMap.of(
        "jar", jar(),
        "registration", registration(),
        "settings", settings(),
        "version", version(),
        "database", database(),
        "server", server());
  }

  private boolean runsListener() {
    return running != null && running.isRegistered();
  }

  /**
   * Checks that the metastore has exactly one FreshStats jar, of this release. The first classpath
   * entry is skipped: the launcher puts this command's own jar there, before the metastore's.
   * Spark's jars are skipped too.
   */
  private Check jar() {
    String[] classpath = System.getProperty("java.class.path").split(File.pathSeparator, -1);
    Map<String, String> versions = new TreeMap<>();
    boolean hasPreListener = false;
    for (String entry : Arrays.asList(classpath).subList(1, classpath.length)) {
      try (JarFile jar = new JarFile(entry)) {
        if (EVENT.isIn(jar) && !SparkOptions.isAmongSparksJars(entry)) {
          hasPreListener |= PRE_EVENT.isIn(jar);
          versions.put(new File(entry).getCanonicalPath(), Version.of(jar));
        }
      } catch (IOException notAJar) {
        // Configuration directories are on the classpath too.
      }
    }
    if (versions.size() > 1) {
      return fault("there are several: " + versions, "remove all but one" + RESTART);
    }
    if (versions.isEmpty()) {
      return runsListener()
          ? sound("not on this classpath, but the server has loaded it")
          : fault(
              "freshstats.jar is not among the metastore's jars",
              "run deploy/install, or set METASTORE_HOME or HIVE_HOME if it is installed");
    }
    Map.Entry<String, String> only = versions.entrySet().iterator().next();
    String found = only.getKey() + ", release " + only.getValue();
    if (configured.has(PRE_EVENT) && !hasPreListener) {
      return fault(
          found + ", lacks " + PRE_EVENT.className + ", so the metastore will not start", INSTALL);
    }
    return Version.get().equals(only.getValue())
        ? sound(found)
        : fault(found, "run deploy/install to bring it to " + Version.get() + RESTART);
  }

  /** Checks that the configuration files list each listener, and under the right key. */
  private Check registration() {
    String transactional = "metastore.transactional.event.listeners";
    if (lists(EVENT, transactional, "hive." + transactional)) {
      return fault(
          "it is a transactional listener, and so would list files before changes are committed",
          "move it to " + EVENT.hiveKey + RESTART);
    }
    List<String> warnings = new ArrayList<>();
    for (Listener listener : Listener.values()) {
      Listener other = listener == EVENT ? PRE_EVENT : EVENT;
      if (configured.listFor(other).contains(listener.className)) {
        return fault(
            listener.className + " is in " + other.hiveKey + ", where the metastore cannot use it",
            "move it to " + listener.hiveKey + RESTART);
      }
      if (!configured.has(listener) && lists(listener, listener.hiveKey)) {
        String overridden = listener.metastoreKey + " overrides " + listener.hiveKey;
        String remedy = "add " + listener.className + " to the former" + RESTART;
        if (!configured.isRegistered()) {
          return fault(overridden, remedy);
        }
        warnings.add(overridden + "; " + remedy);
      }
    }
    if (configured.isRegistered()) {
      configured.shortcomings().forEach(what -> warnings.add(what + "; " + INSTALL));
      configured.whoGetsNoSize().ifPresent(who -> warnings.add(who + IF_WRITERS_MAY_ALTER));
      String names =
          Arrays.stream(Listener.values())
              .filter(configured::has)
              .map(listener -> listener.className + " is listed in the files")
              .collect(joining("; "));
      return sound(names, warnings);
    }
    return runsListener()
        ? sound("not in the files here, but the server runs with it")
        : fault(ListenerState.missing(EVENT), INSTALL);
  }

  private boolean lists(Listener listener, String... keys) {
    return Listener.split(site.get(keys).orElse("")).contains(listener.className);
  }

  private Check settings() {
    List<String> unknown = configured.settings.unknownKeys();
    Optional<String> problem = configured.settingsFault();
    if (!problem.isPresent() && !unknown.isEmpty()) {
      problem = Optional.of("these keys mean nothing: " + String.join(", ", unknown));
    }
    return problem
        .map(what -> fault(what, "correct that (see docs/settings.md)" + RESTART))
        .orElse(
            sound(
                "valid",
                Lists.transform(
                    configured.settings.retiredKeys(),
                    key -> key + " is no longer read; remove it (see CHANGELOG.md)")));
  }

  private static Check version() {
    for (String source :
        Arrays.asList(
            "org.apache.hadoop.hive.metastore.utils.MetastoreVersionInfo",
            "org.apache.hive.common.util.HiveVersionInfo")) {
      try {
        String version = (String) Class.forName(source).getMethod("getVersion").invoke(null);
        if (version.matches("\\d.*")) {
          return version.matches(SUPPORTED_HIVE)
              ? sound("Hive " + version)
              : fault("Hive " + version, "use a metastore of 2.3 to 4.2");
        }
      } catch (ReflectiveOperationException e) {
        // Each distribution has only one of the two.
      }
    }
    return fault("Hive's jars do not tell it", "set METASTORE_HOME or HIVE_HOME");
  }

  private Check database() {
    try {
      MetastorePool.checkRawStore(site.configuration());
      if (MetastoreJdbc.isEmbedded(site)) {
        // Opening it here would lock the metastore out.
        return sound("embedded Derby");
      }
      try (DirectConnection connection = MetastoreJdbc.connect(site)) {
        MetastoreJdbc.checkedDatabase(connection);
        return sound(connection.product());
      }
    } catch (UnsupportedMetastoreException e) {
      return fault(String.valueOf(e.getMessage()), "change that; until then FreshStats stays idle");
    } catch (SQLException e) {
      return fault(MetastoreJdbc.describe(e), MetastoreJdbc.ADVICE);
    }
  }

  /** Checks the running metastore. This is the one check that works from any host. */
  Check server() {
    if (!uri.isPresent()) {
      return sound("not asked, because no address is known; --uri gives one");
    }
    if (running == null) {
      return fault(whyUnreachable, "start it, or correct the address");
    }
    if (configured.isRegistered() && !running.isRegistered()) {
      return fault(
          uri.get() + " was started without the listeners that the files now list",
          "restart the metastore");
    }
    String version = running.status.map(ServerStatus::version).orElse("0.1.0");
    if (running.isRegistered() && !version.equals(Version.get())) {
      return fault(
          uri.get() + " runs release " + version + ", and this is " + Version.get(),
          "clear any fault above" + RESTART);
    }
    if (running.hookFailure().isPresent()) {
      return fault(
          uri.get() + ": " + running.hookFailure().get(),
          "use an unmodified metastore of 2.3 to 4.2; its log has the stack trace");
    }
    if (running.isDryRun()) {
      List<String> warnings = departuresFromFiles(running);
      warnings.add(
          "this is a dry run, which writes nothing; to end it, set hive.freshstats.dry.run=false"
              + RESTART);
      return sound(uri.get() + " runs the listener", warnings);
    }
    return running
        .whyIdle()
        .map(why -> fault(uri.get() + " writes nothing: " + why, "clear any fault above" + RESTART))
        .orElse(sound(uri.get() + " runs the listener", departuresFromFiles(running)));
  }

  /**
   * Warns where the running server differs from its configuration files. The server may not have
   * been restarted, or may have been given other listeners by {@code -D}.
   */
  private List<String> departuresFromFiles(ListenerState server) {
    List<String> warnings = new ArrayList<>();
    for (String what : server.shortcomings()) {
      if (!configured.shortcomings().contains(what)) {
        warnings.add("as the server runs, " + what + "; correct its files or -D options" + RESTART);
      }
    }
    if (!configured.whoGetsNoSize().isPresent()) {
      server.whoGetsNoSize().ifPresent(who -> warnings.add(who + IF_WRITERS_MAY_ALTER));
    }
    for (String theirs : configured.listFor(PRE_EVENT)) {
      if (!theirs.equals(PRE_EVENT.className) && !server.listFor(PRE_EVENT).contains(theirs)) {
        warnings.add(
            String.format(
                "the server runs without %s, which the files list; a -D%s must name it too",
                theirs, PRE_EVENT.hiveKey));
      }
    }
    return warnings;
  }
}
