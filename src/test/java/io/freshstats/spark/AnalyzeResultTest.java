package io.freshstats.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.spark.analyze.TableResult;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class AnalyzeResultTest {
  @Test
  void theJobHasExactlyThePublicStatuses() {
    assertThat(Arrays.toString(TableResult.Status.values()))
        .isEqualTo(Arrays.toString(AnalyzeResult.Status.values()));
  }
}
