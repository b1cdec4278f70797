package io.freshstats.cli.install;

import static io.freshstats.testing.MetastoreConfig.LISTENER;
import static io.freshstats.testing.MetastoreConfig.LISTENERS;
import static io.freshstats.testing.MetastoreConfig.PRE_LISTENER;
import static io.freshstats.testing.MetastoreConfig.PRE_LISTENERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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

    assertThat(new Installer(lib, conf).install(jar)).isTrue();
    assertThat(installed).hasSameBinaryContentAs(jar);
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(PRE_LISTENER);
    assertThat(site).content().contains(">" + LISTENER + ",their.Listener<");
    assertThat(new Installer(lib, conf).install(jar)).isFalse();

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

    new Installer(lib, conf).install(jar);
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER + "," + PRE_LISTENER);
    new Installer(lib, conf).undo();
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER);
  }

  @Test
  void oursMovesBehindAnAuthorizerThatWasAddedLater() throws IOException {
    site("hive-site.xml", property(PRE_LISTENERS, PRE_LISTENER + ", " + AUTHORIZER));
    new Installer(lib, conf).install(jar);
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER + "," + PRE_LISTENER);
  }

  @ParameterizedTest
  @CsvSource({"hive-site.xml, ''", "security.xml, <xi:include href='security.xml'/>"})
  void aListInAnotherFileThanTheNamedOneIsNeitherOverriddenNorLeftWithoutTheJar(
      String other, String include) throws IOException {
    Path named = site("metastore-site.xml", include);
    site(other, property(PRE_LISTENERS, AUTHORIZER));
    assertThatThrownBy(() -> new Installer(lib, named).install(jar))
        .hasMessageContainingAll(other, PRE_LISTENER);
    assertThat(lib).isEmptyDirectory();

    site(other, property(PRE_LISTENERS, AUTHORIZER + "," + PRE_LISTENER));
    new Installer(lib, named).install(jar);
    assertThat(preListenersAsHiveReadsThem()).isEqualTo(AUTHORIZER + "," + PRE_LISTENER);

    assertThatThrownBy(() -> new Installer(lib, named).undo())
        .hasMessageContainingAll(other, "the jar stays");
    assertThat(lib.resolve("freshstats.jar")).exists();
  }

  @Test
  void anOlderJarUnderAnotherNameStopsTheInstall() throws IOException {
    jar(lib.resolve("freshstats-0.1.0.jar"), LISTENER);
    Path site = site("hive-site.xml", property(LISTENERS, LISTENER));

    assertThatThrownBy(() -> new Installer(lib, conf).install(jar))
        .hasMessageContaining("freshstats-0.1.0.jar");
    assertThat(site).content().doesNotContain(PRE_LISTENER);
  }
}
