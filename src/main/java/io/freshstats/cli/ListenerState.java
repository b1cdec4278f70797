package io.freshstats.cli;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Functions;
import com.google.common.collect.Maps;
import io.freshstats.cli.install.Listener;
import io.freshstats.files.Measurer;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.settings.Authorizers;
import io.freshstats.settings.ServerStatus;
import io.freshstats.settings.SettingException;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StoredTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;

/** Whether a configuration has the listeners at work, and with which settings. */
final class ListenerState {
  private static final String IDLE = "idle: ";

  /** What the listener measures with: its own settings, or the defaults if those are not valid. */
  final Settings settings;

  private final Map<Listener, List<String>> lists = new EnumMap<>(Listener.class);
  private final Configuration configuration;
  private final Optional<String> badSetting;

  /** What a running listener says of itself; empty if none runs. */
  final Optional<ServerStatus> status;

  private ListenerState(
      Function<Listener, String> listOf,
      Configuration configuration,
      Optional<ServerStatus> status) {
    this.status = status;
    Settings read;
    String fault =
        status
            .map(ServerStatus::state)
            .filter(it -> it.startsWith(IDLE))
            .map(it -> it.substring(IDLE.length()))
            .orElse(null);
    try {
      read = new Settings(configuration);
    } catch (SettingException e) {
      read = Settings.byDefault();
      fault = e.getMessage();
    }
    for (Listener listener : Listener.values()) {
      lists.put(listener, Listener.split(listOf.apply(listener)));
    }
    this.configuration = configuration;
    this.settings = read;
    this.badSetting = Optional.ofNullable(fault);
  }

  /** As this host's files have it. */
  static ListenerState configured(Site site) {
    Configuration files = site.configuration();
    return new ListenerState(
        listener -> files.get(listener.metastoreKey, files.get(listener.hiveKey, "")),
        files,
        Optional.empty());
  }

  /** As the server runs, which can differ from any file here. */
  static ListenerState running(Site site, RemoteMetastore metastore) {
    Map<Listener, String> lists =
        Maps.toMap(Arrays.asList(Listener.values()), it -> metastore.setting(it.hiveKey));
    Optional<ServerStatus> status = statusOf(metastore);
    Map<String, String> values = new HashMap<>();
    if (status.isPresent()) {
      Settings.byDefault().keys().forEach(key -> values.put(key, ""));
      values.putAll(status.get().settings());
    } else {
      values.put("metastore.warehouse.dir", metastore.setting("hive.metastore.warehouse.dir"));
    }
    return new ListenerState(Functions.forMap(lists), site.configurationWith(values), status);
  }

  static Optional<ServerStatus> statusOf(RemoteMetastore metastore) {
    return ServerStatus.parse(metastore.setting(ServerStatus.KEY));
  }

  /** Ends the command unless a listener runs that tells its status. */
  ServerStatus requireStatus(String uri) {
    return status.orElseThrow(
        () ->
            new CommandException(
                ExitCode.STALE,
                uri
                    + " runs without FreshStats, or with a release that does not tell its state;"
                    + " run deploy/install on its host, and restart it"));
  }

  /** All the classes in the list that this listener belongs in. */
  List<String> listFor(Listener listener) {
    return lists.getOrDefault(listener, emptyList());
  }

  boolean has(Listener listener) {
    return listFor(listener).contains(listener.className);
  }

  /** Either listener brings the other. */
  boolean isRegistered() {
    return has(Listener.EVENT) || has(Listener.PRE_EVENT);
  }

  /** What a working installation lacks. */
  List<String> shortcomings() {
    List<String> found = new ArrayList<>();
    if (has(Listener.EVENT) && !has(Listener.PRE_EVENT)) {
      found.add(
          missing(Listener.PRE_EVENT)
              + ", so from a start until the first event no read is checked and no alter is"
              + " protected");
    }
    if (has(Listener.PRE_EVENT) && !Listener.PRE_EVENT.isInPlace(listFor(Listener.PRE_EVENT))) {
      found.add(
          String.format(
              "%s is not last in %s, so it works for calls that an authorizer then refuses",
              Listener.PRE_EVENT.className, Listener.PRE_EVENT.hiveKey));
    }
    return found;
  }

  /** Whether the running pre-event listener is at work, be it listed or attached at an event. */
  boolean runsPreListener() {
    return status.isPresent() && status.get().get(ServerStatus.Figure.PRE_LISTENER).orElse(0) > 0;
  }

  /** Which of its hooks the running listener could not attach, and why. */
  Optional<String> hookFailure() {
    return status.flatMap(ServerStatus::hookFailure);
  }

  /** Which users get no size from us, if an authorizer may keep some from altering tables. */
  Optional<String> whoGetsNoSize() {
    String authorizers =
        listFor(Listener.PRE_EVENT).stream()
            .filter(name -> Authorizers.mayRefuseWriters(name, configuration))
            .collect(joining(" or "));
    if (authorizers.isEmpty() || !settings.askAuthorizers()) {
      return Optional.empty();
    }
    return Optional.of(
        "a user whom "
            + authorizers
            + " does not let alter a table gets no size for it from FreshStats, because Spark would"
            + " then fail that user's writes");
  }

  static String missing(Listener listener) {
    return listener.className + " is not in " + listener.hiveKey;
  }

  /** What in the settings keeps a registered listener from doing any work, even a dry run. */
  Optional<String> settingsFault() {
    if (badSetting.isPresent()) {
      return badSetting;
    }
    if (!settings.enabled()) {
      return Optional.of("hive.freshstats.enabled is false");
    }
    return Optional.empty();
  }

  /** Whether the listener works as it should, but only logs what it would write. */
  boolean isDryRun() {
    return isRegistered() && !settingsFault().isPresent() && settings.dryRun();
  }

  /** Why the listener writes nothing at all, if that is so. */
  Optional<String> whyIdle() {
    if (!isRegistered()) {
      return Optional.of("FreshStats is not in " + Listener.EVENT.hiveKey);
    }
    return isDryRun() ? Optional.of("hive.freshstats.dry.run is true") : settingsFault();
  }

  /** Why the listener leaves a table alone, as far as that shows without listing its data. */
  Optional<Skip> skip(StoredTable table, Measurer measurer) {
    Optional<Skip> skip = settings.eligibility().skip(table);
    return !skip.isPresent() && table.isPartitioned() && measurer.isStreamingSink(table).join()
        ? Optional.of(Skip.STREAMING_SINK)
        : skip;
  }

  Measurer newMeasurer() {
    return new Measurer(settings, configuration);
  }
}
