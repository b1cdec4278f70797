package io.freshstats.spark;

import static io.freshstats.spark.ProtectedStore.OWN_PASSWORD;
import static io.freshstats.spark.ProtectedStore.OWN_USER;
import static io.freshstats.spark.ProtectedStore.PASSWORD;
import static io.freshstats.spark.ProtectedStore.PASSWORD_KEY;
import static io.freshstats.spark.ProtectedStore.URL_KEY;
import static io.freshstats.spark.ProtectedStore.USER;
import static io.freshstats.spark.ProtectedStore.USER_KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.LoginRecorder;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Sessions;
import io.freshstats.testing.Sessions.Session;
import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.alias.CredentialProvider;
import org.apache.hadoop.security.alias.CredentialProviderFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * What sessions inherit from their application, and what they cannot change. One JVM runs all the
 * applications in turn, with the store's URL and user among its system properties.
 */
@Tag("slow")
class SessionsIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String PROVIDERS = CredentialProviderFactory.CREDENTIAL_PROVIDER_PATH;
  private static final String CBO = "spark.sql.cbo.enabled";
  private static final String EXCLUDED = "spark.sql.adaptive.optimizer.excludedRules";
  private static final String GUARD = "spark.freshstats.adaptive.guard";
  private static final String PUBLISHED = "scanned 1 of 1";

  private static Metastore metastore;
  private static ProtectedStore store;
  private static LoginRecorder recorder;
  private static Sessions jvm;

  private Session application;

  @BeforeAll
  static void start() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    store = new ProtectedStore(servers.start(DatabaseServer.Product.POSTGRESQL));
    recorder = servers.closeLater(new LoginRecorder());
    Map<String, String> settings = new HashMap<>(metastore.sparkSettings());
    settings.putAll(Map.of(URL_KEY, store.url(), USER_KEY, USER, PASSWORD_KEY, PASSWORD));
    jvm = servers.closeLater(Sessions.local(servers.newDirectory("spark"), settings));
    Session setUp = jvm.build(Map.of());
    for (String table : List.of("small", "loaded")) {
      setUp.sql("CREATE TABLE " + table + " USING csv PARTITIONED BY (p) AS SELECT 1 id, 1 p");
    }
    setUp.stop();
  }

  @AfterEach
  void stopApplication() {
    application.stop();
  }

  /** Starts an application with the extension, and with keys and values for the builder. */
  private Session withExtension(String... options) {
    Map<String, String> all = new HashMap<>(Spark.EXTENSION);
    for (int i = 0; i < options.length; i += 2) {
      all.put(options[i], options[i + 1]);
    }
    application = jvm.build(all);
    return application;
  }

  /** Points the session at another server, and returns what the job sends there. */
  private static String loginSentElsewhere(Session session) {
    session.set(URL_KEY, recorder.url());
    assertThatThrownBy(() -> session.analyze("small")).hasMessageContaining(URL_KEY);
    return recorder.take();
  }

  @Test
  void withoutTheExtensionTheJobSendsTheLoginOnlyToTheApplicationsUrl() {
    application = jvm.build(Map.of(USER_KEY, USER, PASSWORD_KEY, PASSWORD));
    assertThat(application.analyze("small")).contains(PUBLISHED);

    for (Session session : List.of(application.newSession(), application.cloneSession())) {
      assertThat(loginSentElsewhere(session)).contains("other").doesNotContain(USER, PASSWORD);
      session.set(USER_KEY, USER);
      session.set(PASSWORD_KEY, PASSWORD);
      assertThat(loginSentElsewhere(session)).as("set by the session").contains(USER, PASSWORD);
    }
    Session own = application.newSession();
    Map.of(URL_KEY, store.ownUrl(), USER_KEY, OWN_USER, PASSWORD_KEY, OWN_PASSWORD)
        .forEach(own::set);
    assertThat(own.analyze("small")).contains(PUBLISHED);
  }

  @Test
  void theBuildersPasswordIsHiddenFromEachSessionAndOutlivesTheApplication() {
    withExtension(PASSWORD_KEY, PASSWORD);
    // The first of these begins before the application's own session has any state.
    for (Session session :
        List.of(application.newSession(), application, application.cloneSession())) {
      assertThat(session.getAll()).contains(PASSWORD_KEY).doesNotContain(PASSWORD, "Listeners");
      session.sql("RESET");
      assertThat(session.get(PASSWORD_KEY)).doesNotContain(PASSWORD);
      assertThat(session.sql("SELECT '${system:" + PASSWORD_KEY + "}'")).doesNotContain(PASSWORD);
    }
    assertThat(application.analyze("small")).contains(PUBLISHED);

    application.stop();
    application = jvm.build(Map.of());
    assertThat(application.analyze("small")).contains(PUBLISHED);
  }

  @Test
  void thePasswordComesFromTheApplicationsProvidersOrFromTheSession() throws Exception {
    String provider = providerWithPassword();
    withExtension(PASSWORD_KEY, "", "spark.hadoop." + PROVIDERS, provider);
    assertThat(application.analyze("small")).contains(PUBLISHED);
    assertThat(loginSentElsewhere(application)).contains("other").doesNotContain(USER, PASSWORD);

    application.stop();
    withExtension(PASSWORD_KEY, "").set(PROVIDERS, provider);
    assertThatThrownBy(() -> application.analyze("small")).hasMessageContaining("no password");
    application.set(PASSWORD_KEY, PASSWORD);
    assertThat(application.analyze("small")).contains(PUBLISHED);
  }

  private static String providerWithPassword() throws Exception {
    String path = "localjceks://file" + servers.newDirectory("keys").resolve("store.jceks");
    Configuration conf = new Configuration(false);
    conf.set(PROVIDERS, path);
    CredentialProvider provider = CredentialProviderFactory.getProviders(conf).get(0);
    provider.createCredentialEntry(PASSWORD_KEY, PASSWORD.toCharArray());
    provider.flush();
    return path;
  }

  @Test
  void aDamagedProviderIsNamed() throws Exception {
    Path damaged = Directories.write(servers.newDirectory("keys").resolve("bad.jceks"), "no keys");
    withExtension(PASSWORD_KEY, "", "spark.hadoop." + PROVIDERS, "localjceks://file" + damaged);

    assertThatThrownBy(() -> application.analyze("small"))
        .hasMessageContainingAll(PASSWORD_KEY, PROVIDERS);
  }

  @Test
  void aPasswordThatSparkDoesNotRedactIsHiddenWithAWarning() {
    withExtension(URL_KEY, "jdbc:mysql://keeper:" + PASSWORD + "@127.0.0.1:1/x");

    assertThat(application.getAll()).doesNotContain(PASSWORD);
    assertThat(jvm.log())
        .contains("spark.redaction.regex does not cover the store's password in [" + URL_KEY)
        .doesNotContain(PASSWORD);
  }

  @Test
  void noSettingBetweenPlanningAndRunningChangesAResult() {
    withExtension(CBO, "true");
    for (String change :
        List.of(
            "SET " + EXCLUDED + "=org.example.Other",
            "RESET " + EXCLUDED,
            "RESET",
            "SET " + CBO + "=false",
            "SET spark.sql.adaptive.enabled=false",
            "SET spark.freshstats.enabled=false",
            "SET " + GUARD + "=false")) {
      Session session = application.newSession();
      session.plan(LowEstimates.LIMIT);
      session.sql(change);
      session.unset(EXCLUDED);
      assertThat(session.runPlanned()).as(change).isEqualTo("[[5]]");
    }

    Session late = application.cloneSession();
    late.set(CBO, "false");
    late.set("spark.freshstats.enabled", "false");
    late.plan(LowEstimates.DISTINCT);
    late.set(CBO, "true");
    assertThat(late.runPlanned()).isEqualTo("[[5]]");
    assertThat(late.getAll()).doesNotContain(EXCLUDED);
  }

  @Test
  void aSortOfOneCountedRowIsStillDroppedUnlessTheSessionExcludesTheRule() {
    String query =
        "SELECT id % 2 AS k, count(*) AS n FROM range(9) WHERE id = 3 GROUP BY k ORDER BY n";
    withExtension(CBO, "true").plan(query);
    assertThat(application.runPlanned()).isEqualTo("[[1,1]]");
    assertThat(application.finalPlan()).doesNotContain("Sort");

    application.set(EXCLUDED, "org.apache.spark.sql.catalyst.optimizer.OptimizeOneRowPlan");
    application.plan(query);
    assertThat(application.runPlanned()).isEqualTo("[[1,1]]");
    assertThat(application.finalPlan()).contains("Sort");
  }

  @Test
  void onlyAnApplicationThatStartsWithoutTheGuardHasSparksDefect() {
    withExtension(CBO, "true", GUARD, "false");
    for (String query : List.of(LowEstimates.LIMIT, LowEstimates.DISTINCT)) {
      Figures.eventually().until(() -> application.sql(query).equals("[[1004]]"));
    }

    application.stop();
    assertThat(withExtension(CBO, "true", GUARD, "maybe").sql(LowEstimates.LIMIT))
        .isEqualTo("[[5]]");
    assertThat(jvm.log()).containsOnlyOnce(GUARD + "='maybe' is not valid");
  }

  @Test
  void anApplicationsFirstListingOfPartitionsKeepsItsConnection() throws Exception {
    int before = jvm.log().length();
    withExtension("spark.freshstats.analyze.on.write", "true")
        .sql("INSERT INTO loaded VALUES (2, 2)");
    assertThat(metastore.client().parameters("loaded"))
        .containsEntry(Figures.SPARK + "colStats.id.max", "2");
    application.stop();
    assertThat(withExtension().sql("SELECT count(*) FROM loaded JOIN small USING (id)"))
        .isEqualTo("[[1]]");
    application.stop();
    application = jvm.build(Map.of());
    assertThat(application.analyze("small")).contains(PUBLISHED);

    assertThat(jvm.log().substring(before)).doesNotContain("lost connection");
  }
}
