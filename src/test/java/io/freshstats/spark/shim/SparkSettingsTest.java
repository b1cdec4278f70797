package io.freshstats.spark.shim;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SparkSettingsTest {
  @ParameterizedTest
  @ValueSource(strings = {"3.4.4", "3.50.0", "5.0.0-preview1"})
  void anUnknownSparkIsRefusedByName(String version) {
    Stream.of("3.5.1-amzn-0", "4.0.1").forEach(SparkSettings::checkVersion);
    assertThatThrownBy(() -> SparkSettings.checkVersion(version)).hasMessageEndingWith(version);
  }
}
