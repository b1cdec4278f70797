package io.freshstats.cli.install;

import static io.freshstats.testing.MetastoreConfig.LISTENER;
import static io.freshstats.testing.MetastoreConfig.LISTENERS;
import static io.freshstats.testing.MetastoreConfig.PRE_LISTENER;
import static io.freshstats.testing.MetastoreConfig.PRE_LISTENERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InstallerTest {
  private static final String SHORT_KEY = "metastore.pre.event.listeners";
  private static final String BY_DEFAULT = "hive.freshstats.enabled.by.default";
  private static final String AUTHORIZER = "their.Authorizer";

  @TempDir Path lib;
  @TempDir Path conf;
  private Path jar;

  @BeforeEach
  void buildTheRelease(@TempDir Path release) throws IOException {
    jar = jar(release.resolve("freshstats.jar"), LISTENER, PRE_LISTENER);
  }

  static Path jar(Path file, String... classes) throws IOException {
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
      for (String name : classes) {
        zip.putNextEntry(new ZipEntry(name.replace('.', '/') + ".class"));
      }
    }
    return file;
  }

  private static String property(String key, String value) {
    return "<property><name>%s</name><value>%s</value></property>\n".formatted(key, value);
  }

  private Path site(String name, String body) throws IOException {
    return Files.writeString(
        conf.resolve(name),
        "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n" + body + "</configuration>");
  }

  private String preListenersAsHiveReadsThem() throws IOException {
    Configuration configuration = new Configuration(false);
    for (String name : List.of("hive-site.xml", "metastore-site.xml")) {
      if (Files.exists(conf.resolve(name))) {
        configuration.addResource(conf.resolve(name).toUri().toURL());
      }
    }
    return configuration.get(SHORT_KEY, configuration.get(PRE_LISTENERS, ""));
  }

  @Test
  void anUpgradeReplacesTheJarAndAddsThePreEventListener() throws IOException {
    Path installed = jar(lib.resolve("freshstats.jar"), LISTENER);
    Path site = site("hive-site.xml", property(LISTENERS, LISTENER + ",their.Listener"));

    assertThat(new Installer(lib, conf).install(jar, Map.of())).isTrue();
    assertThat(installed).hasSameBinaryContentAs(jar);
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(PRE_LISTENER);
    assertThat(site).content().contains(">" + LISTENER + ",their.Listener<");
    assertThat(new Installer(lib, conf).install(jar, Map.of())).isFalse();

    assertThat(new Installer(lib, conf).undo()).isTrue();
    assertThat(site).content().doesNotContain("freshstats").contains(">their.Listener<");
    assertThat(installed).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    PRE_LISTENERS + ", their.Authorizer, other, x",
    PRE_LISTENERS + ", their.Authorizer, " + PRE_LISTENERS + ", ''",
    PRE_LISTENERS + ", their.Authorizer, " + SHORT_KEY + ", ''",
    PRE_LISTENERS + ", overridden, " + PRE_LISTENERS + ", their.Authorizer",
    PRE_LISTENERS + ", overridden, " + SHORT_KEY + ", their.Authorizer",
    SHORT_KEY + ", their.Authorizer, " + PRE_LISTENERS + ", overridden"
  })
  void theAuthorizerThatCountsStaysFirst(
      String hiveKey, String hiveValue, String metastoreKey, String metastoreValue)
      throws IOException {
    site("hive-site.xml", property(hiveKey, hiveValue));
    site("metastore-site.xml", property(metastoreKey, metastoreValue));
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER);

    new Installer(lib, conf).install(jar, Map.of());
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER + "," + PRE_LISTENER);
    new Installer(lib, conf).undo();
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER);
  }

  @Test
  void oursMovesBehindAnAuthorizerThatWasAddedLater() throws IOException {
    site("hive-site.xml", property(PRE_LISTENERS, PRE_LISTENER + ", " + AUTHORIZER));
    new Installer(lib, conf).install(jar, Map.of());
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER + "," + PRE_LISTENER);
  }

  @ParameterizedTest
  @CsvSource({"hive-site.xml, ''", "security.xml, <xi:include href='security.xml'/>"})
  void aListInAnotherFileThanTheNamedOneIsNeitherOverriddenNorLeftWithoutTheJar(
      String other, String include) throws IOException {
    Path named = site("metastore-site.xml", include);
    site(other, property(PRE_LISTENERS, AUTHORIZER));
    assertThatThrownBy(() -> new Installer(lib, named).install(jar, Map.of()))
        .hasMessageContainingAll(other, PRE_LISTENER);
    assertThat(lib).isEmptyDirectory();

    site(other, property(PRE_LISTENERS, AUTHORIZER + "," + PRE_LISTENER));
    new Installer(lib, named).install(jar, Map.of());
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER + "," + PRE_LISTENER);

    assertThatThrownBy(() -> new Installer(lib, named).undo())
        .hasMessageContainingAll(other, "the jar stays");
    assertThat(lib.resolve("freshstats.jar")).exists();
  }

  @Test
  void anOlderJarUnderAnotherNameStopsTheInstall() throws IOException {
    jar(lib.resolve("freshstats-0.1.0.jar"), LISTENER);
    Path site = site("hive-site.xml", property(LISTENERS, LISTENER));

    assertThatThrownBy(() -> new Installer(lib, conf).install(jar, Map.of()))
        .hasMessageContaining("freshstats-0.1.0.jar");
    assertThat(site).content().doesNotContain(PRE_LISTENER);
  }

  @Test
  void settingsAreAddedChangedAndTakenOutAgain() throws IOException {
    String paths = "file:/a&b/<ü>";
    Path site = site("hive-site.xml", property("hive.freshstats.wait", "2s"));
    String before = Files.readString(site);

    new Installer(lib, conf)
        .install(jar, Map.of(BY_DEFAULT, "true", "hive.freshstats.paths", paths));
    Map<String, String> later = Map.of(BY_DEFAULT, "false", "hive.freshstats.wait", "3s");
    assertThat(new Installer(lib, conf).install(jar, later)).isTrue();
    assertThat(new Installer(lib, conf).install(jar, later)).isFalse();

    Configuration asHiveReadsIt = new Configuration(false);
    asHiveReadsIt.addResource(site.toUri().toURL());
    Settings settings = new Settings(asHiveReadsIt);
    assertThat(settings.enabledByDefault()).isFalse();
    assertThat(settings.paths()).containsExactly(paths);
    assertThat(settings.waitLimit()).hasSeconds(3);

    new Installer(lib, conf).undo();
    assertThat(site)
        .content()
        .as("the operator's own property stays")
        .isEqualTo(before.replace("2s", "3s"));
  }

  @Test
  void aSettingIsChangedInTheFileWhoseValueCounts() throws IOException {
    Path overridden = site("hive-site.xml", property(BY_DEFAULT, "true"));
    Path overriding = site("metastore-site.xml", property(BY_DEFAULT, "true"));

    new Installer(lib, conf).install(jar, Map.of(BY_DEFAULT, "false"));

    assertThat(overriding).content().contains(property(BY_DEFAULT, "false"));
    assertThatThrownBy(
            () -> new Installer(lib, overridden).install(jar, Map.of(BY_DEFAULT, "true")))
        .hasMessageContaining("metastore-site.xml sets " + BY_DEFAULT);
  }

  @ParameterizedTest
  @CsvSource({
    "hive.freshstats.enabled.by.default, no, true or false",
    "hive.freshstats.enabled.by.defualt, false, hive.freshstats.enabled.by.default",
    "hive.freshstats.colour, red, there is no setting"
  })
  void aBadSettingChangesNothing(String key, String value, String advice) throws IOException {
    Path site = site("hive-site.xml", "");

    assertThatThrownBy(() -> new Installer(lib, conf).install(jar, Map.of(key, value)))
        .hasMessageContainingAll(key, advice);
    assertThat(site).content().doesNotContain("freshstats");
    assertThat(lib).isEmptyDirectory();
  }
}
