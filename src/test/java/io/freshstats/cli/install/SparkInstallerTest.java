package io.freshstats.cli.install;

import static io.freshstats.cli.install.SparkDefaults.EXTENSION;
import static io.freshstats.cli.install.SparkDefaults.EXTENSIONS;
import static io.freshstats.cli.install.SparkDefaults.STORE_URL;
import static io.freshstats.cli.install.SparkDefaults.STORE_USER;
import static io.freshstats.testing.MetastoreConfig.LISTENER;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SparkInstallerTest {
  private static final String DELTA = "io.delta.sql.DeltaSparkSessionExtension";
  private static final String URL = "jdbc:postgresql://db:5432/freshstats?sslrootcert=C:\\users\\ü";

  @TempDir Path home;
  private Path jar;
  private Path file;

  @BeforeEach
  void buildTheReleaseAndAHome(@TempDir Path release) throws IOException {
    jar = InstallerTest.jar(release.resolve("freshstats.jar"), LISTENER, EXTENSION);
    Files.createDirectory(home.resolve("jars"));
    file = Files.createDirectory(home.resolve("conf")).resolve("spark-defaults.conf");
  }

  private SparkInstaller installer() throws IOException {
    return new SparkInstaller(home, home.resolve("conf"));
  }

  /** Reads the file as Spark's launcher does. */
  private Map<String, String> settings() throws IOException {
    Properties properties = new Properties();
    try (Reader reader = new InputStreamReader(Files.newInputStream(file), UTF_8)) {
      properties.load(reader);
    }
    Map<String, String> settings = new HashMap<>();
    properties.forEach((key, value) -> settings.put((String) key, ((String) value).trim()));
    return settings;
  }

  /** In these files, KEY is the key of the extensions, and each character is one byte. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "\n\n",
        "# only a comment",
        "# a comment does not continue \\\nKEY DELTA\n",
        "# KEY DELTA\n! KEY DELTA\n",
        "spark.master local",
        "spark.master local\r\n",
        "spark.master local\rKEY DELTA\r",
        "KEY DELTA",
        "KEY=DELTA\r\nspark.master=local\r\n",
        "\tKEY : DELTA \t\n",
        "KEY DELTA,\n",
        "KEY\n",
        "KEY =\nspark.master local\n",
        "KEY overridden\nKEY DELTA\n",
        "KEY DELTA\nKEY\n",
        "KEY \\\n  DELTA,\\\r\n  their.Iceberg\nspark.master local\n",
        "KEY DELTA \\\n\nspark.master local\n",
        "KEY DELTA\\",
        "spark.master local \\\n",
        "spark.local.dir C:\\\\temp\\\\\n",
        "spark.app.name \\\n  KEY DELTA\n",
        "KEY.other DELTA\n",
        "KEY " + EXTENSION + "OfTheirs\n",
        "\u00ef\u00bb\u00bf",
        "\u00ef\u00bb\u00bf# with a byte order mark\r\nKEY DELTA\r\n",
        "# Latin-1: \u00e9\u0085\nspark.app.name \u00c3\u00a9\nKEY DELTA\n"
      })
  void theExtensionComesLastAndTheUndoRestoresEveryByte(String form) throws IOException {
    byte[] original = form.replace("KEY", EXTENSIONS).replace("DELTA", DELTA).getBytes(ISO_8859_1);
    Files.write(file, original);
    Map<String, String> expected = settings();
    expected.merge(
        EXTENSIONS, EXTENSION, (theirs, ours) -> theirs.isEmpty() ? ours : theirs + "," + ours);
    expected.putAll(Map.of(STORE_URL, URL, STORE_USER, "reader"));

    assertThat(installer().install(jar, Map.of(STORE_URL, URL, STORE_USER, "reader"))).isTrue();
    assertThat(settings()).isEqualTo(expected);
    assertThat(home.resolve("jars/freshstats.jar")).hasSameBinaryContentAs(jar);
    assertThat(installer().install(jar, Map.of(STORE_URL, URL, STORE_USER, "reader"))).isFalse();
    assertThat(installer().install(jar, Map.of())).isFalse();

    assertThat(installer().undo()).isTrue();
    assertThat(file).hasBinaryContent(original);
    assertThat(home.resolve("jars")).isEmptyDirectory();
    assertThat(installer().undo()).isFalse();
  }

  @Test
  void newLinesEndAsTheFilesOwnDo() throws IOException {
    Files.writeString(file, "spark.master local\r\n");
    installer().install(jar, Map.of(STORE_URL, URL));
    assertThat(Files.readString(file).replace("\r\n", "")).doesNotContain("\n");
  }

  @Test
  void aMissingFileIsCreatedAndRemovedAgainUnlessItHasGainedASetting() throws IOException {
    Files.delete(home.resolve("conf"));
    installer().install(jar, Map.of());
    assertThat(settings()).isEqualTo(Map.of(EXTENSIONS, EXTENSION));
    installer().undo();
    assertThat(home.resolve("conf")).isEmptyDirectory();

    installer().install(jar, Map.of());
    Files.writeString(file, Files.readString(file) + "spark.master local\n");
    installer().undo();
    assertThat(settings()).isEqualTo(Map.of("spark.master", "local"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"OURS,DELTA", "DELTA, OURS", "OURS , \\\n DELTA", "DELTA,\\\n OURS"})
  void anExtensionThatWasAddedToOurLineOutlivesTheUndo(String list) throws IOException {
    Files.writeString(file, "");
    installer().install(jar, Map.of());
    String edited = list.replace("OURS", EXTENSION).replace("DELTA", DELTA);
    Files.writeString(file, Files.readString(file).replace(EXTENSION, edited));

    installer().undo();
    assertThat(file).hasContent(EXTENSIONS + "  " + DELTA);
  }

  @Test
  void aLinkAndThePermissionsStayAndTheBackupIsAsPrivate(@TempDir Path etc) throws IOException {
    Path real = Files.writeString(etc.resolve("defaults"), "spark.master local\n");
    Set<PosixFilePermission> permissions = PosixFilePermissions.fromString("rw-r-----");
    Files.setPosixFilePermissions(real, permissions);
    Files.createSymbolicLink(file, real);

    installer().install(jar, Map.of());
    assertThat(file).isSymbolicLink();
    assertThat(real).content().contains(EXTENSION);
    assertThat(Files.getPosixFilePermissions(real)).isEqualTo(permissions);
    assertThat(Files.getPosixFilePermissions(Path.of(file + ".before-freshstats.1")))
        .isEqualTo(permissions);
  }

  @Test
  void aNewUrlReplacesOursButNotTheOperators() throws IOException {
    installer().install(jar, Map.of(STORE_URL, "jdbc:mysql://old/freshstats"));
    installer().install(jar, Map.of(STORE_URL, URL));
    assertThat(settings()).containsEntry(STORE_URL, URL);
    assertThat(file).content().containsOnlyOnce(STORE_URL);
    installer().undo();

    Files.writeString(file, STORE_URL + " jdbc:mysql://theirs/freshstats\n");
    assertRefused(URL, file.toString(), "already sets " + STORE_URL);
  }

  @Test
  void badInputIsNamedAndChangesNothing() throws IOException {
    Files.writeString(file, "");
    assertRefused("jdbc:mysql://db/freshstats?password=s3cret", "--store-url holds a password");
    assertRefused("jdbc:mysql://me:s3cret@db/freshstats", "--store-url holds a password");
    assertRefused("db:5432", "--store-url must be a JDBC URL");

    Files.writeString(file, "\ufeff" + EXTENSIONS + " " + DELTA);
    assertRefused("", file.toString(), "byte order mark");
    Files.writeString(file, "spark.master local", UTF_16);
    assertRefused("", file.toString(), "UTF-8");
    Files.writeString(file, "spark.local.dir C:\\users");
    assertRefused("", file.toString(), "double the backslash");

    Path older = InstallerTest.jar(home.resolve("freshstats-0.2.0.jar"), LISTENER);
    Files.writeString(file, "spark.jars hdfs:///a.jar,file://" + older);
    assertRefused("", "freshstats-0.2.0.jar", "another FreshStats");

    assertThatThrownBy(() -> new SparkInstaller(home.resolve("conf"), home))
        .hasMessageContaining("--spark-home");
    assertThatThrownBy(() -> new SparkInstaller(home, home.resolve("absent")))
        .hasMessageContaining("--spark-conf");
  }

  private void assertRefused(String url, String... message) throws IOException {
    byte[] before = Files.readAllBytes(file);
    assertThatThrownBy(() -> installer().install(jar, Map.of(STORE_URL, url)))
        .hasMessageContainingAll(message)
        .hasMessageNotContaining("s3cret");
    assertThat(file).hasBinaryContent(before);
    assertThat(home.resolve("jars")).isEmptyDirectory();
  }

  @Test
  void otherSettingsComeAndGoButAPasswordIsRefused() throws IOException {
    Files.writeString(file, "spark.master local\n");

    installer().install(jar, Map.of("spark.sql.cbo.enabled", "true"));
    assertThat(settings()).containsEntry("spark.sql.cbo.enabled", "true");
    assertThatThrownBy(
            () -> installer().install(jar, Map.of("spark.freshstats.store.password", "s3cret")))
        .hasMessageContaining("credential provider")
        .hasMessageNotContaining("s3cret");

    installer().undo();
    assertThat(file).hasContent("spark.master local");
  }
}
