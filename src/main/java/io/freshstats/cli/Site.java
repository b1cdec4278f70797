package io.freshstats.cli;

import io.freshstats.hive.RemoteMetastore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;

/** Hive's and Hadoop's configuration, as this host's files and the command line give it. */
final class Site {
  /** The configuration files, of which a later one overrides an earlier one. */
  private static final List<String> FILES =
      Arrays.asList("hive-site.xml", "hivemetastore-site.xml", "metastore-site.xml");

  private final Configuration configuration = new Configuration();
  private final Map<String, String> overrides;

  Site(SiteOptions options) {
    overrides = options.overrides;
    FILES.forEach(configuration::addResource);
    try {
      for (Path file : options.files) {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
          throw new CommandException("cannot read the file " + file + "; check --site");
        }
        configuration.addResource(file.toUri().toURL());
      }
      // The files are parsed on first use.
      configuration.size();
    } catch (CommandException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw new CommandException("a configuration file needs fixing: " + e.getMessage(), e);
    }
    overrides.forEach(configuration::set);
    try {
      UserGroupInformation.setConfiguration(configuration);
    } catch (IllegalArgumentException e) {
      throw new CommandException(
          "cannot log in (" + e.getMessage() + "); set up krb5.conf on this host, and run kinit",
          e);
    }
  }

  /** A copy, which the caller may change. */
  Configuration configuration() {
    return new Configuration(configuration);
  }

  /** Returns a copy with these values added. They override the files, but not {@code --conf}. */
  Configuration configurationWith(Map<String, String> values) {
    Configuration copy = configuration();
    values.forEach(copy::set);
    overrides.forEach(copy::set);
    return copy;
  }

  /** The settings of {@code --conf}. */
  Map<String, String> overrides() {
    return Collections.unmodifiableMap(overrides);
  }

  /** The value of the first of these keys that has one. */
  Optional<String> get(String... keys) {
    return Arrays.stream(keys)
        .map(key -> configuration.getTrimmed(key, ""))
        .filter(value -> !value.isEmpty())
        .findFirst();
  }

  RemoteMetastore connect(MetastoreOptions options) {
    String unnamed = "no metastore is named in a hive-site.xml; give --uri thrift://host:9083";
    String uri = uri(options).orElseThrow(() -> new CommandException(unnamed));
    return new RemoteMetastore(configuration(), uri, options.catalog);
  }

  /** The metastore's address, from the command line or else from the files. */
  Optional<String> uri(MetastoreOptions options) {
    return options.uri != null
        ? Optional.of(options.uri)
        : get("metastore.thrift.uris", "hive.metastore.uris");
  }
}
