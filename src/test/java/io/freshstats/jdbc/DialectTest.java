package io.freshstats.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.freshstats.catalog.MetastorePool;
import java.sql.Connection;
import java.sql.SQLException;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DialectTest {
  @ParameterizedTest
  @CsvSource({
    "Oracle, 19, Oracle",
    "Microsoft SQL Server, 16, SQL Server",
    "PostgreSQL, 9, PostgreSQL",
    "Apache Derby, 10, network server"
  })
  void aDatabaseThatCannotRefuseToWaitIsRefused(String product, int major, String named)
      throws SQLException {
    Connection connection = mock(Connection.class, RETURNS_DEEP_STUBS);
    when(connection.getMetaData().getDatabaseProductName()).thenReturn(product);
    when(connection.getMetaData().getDatabaseMajorVersion()).thenReturn(major);
    when(connection.getMetaData().getDriverName()).thenReturn("Network Client");
    assertThatThrownBy(() -> Dialect.of(connection))
        .isInstanceOf(UnsupportedMetastoreException.class)
        .hasMessageMatching("the metastore's database is .*" + named + ".*, but .*");
  }

  @ParameterizedTest
  @ValueSource(strings = {"5.7.44-log", "10.5.27-MariaDB", "8.0.11-TiDB-v7.5.0", ""})
  void soIsAMySqlThatCannot(String version) {
    assertThatThrownBy(() -> MySqlDialect.forVersion(version))
        .isInstanceOf(UnsupportedMetastoreException.class);
  }

  @ParameterizedTest
  @CsvSource({"datanucleus.cache.level2.type, weak", "datanucleus.cache.Level2.Type, SOFT"})
  void soIsAMetastoreThatCachesObjects(String key, String type) {
    Configuration configuration = new Configuration(false);
    configuration.set("datanucleus.cache.level2.type", "NONE");
    // DataNucleus does not know this key.
    configuration.set("datanucleus.cache.level2", "true");
    MetastorePool.checkRawStore(configuration);

    configuration.set(key, type);
    assertThatThrownBy(() -> MetastorePool.checkRawStore(configuration))
        .isInstanceOf(UnsupportedMetastoreException.class)
        .hasMessageContainingAll(key, type, "none");
  }

  @ParameterizedTest
  @CsvSource({"8.0.36, for share nowait", "10.11.6-MariaDB-0+deb12u1, lock in share mode nowait"})
  void mySqlAndMariaDbAreToldApart(String version, String lock) {
    assertThat(MySqlDialect.forVersion(version).forShare("select 1")).isEqualTo("select 1 " + lock);
  }
}
