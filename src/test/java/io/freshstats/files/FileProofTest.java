package io.freshstats.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileProofTest {
  private static final long NOW = 1_700_000_010_500L;

  private static List<DataFile> file(long modifiedAt, String etag) {
    return List.of(DataFile.of(new Path("/t"), "a", 10, modifiedAt, etag));
  }

  @ParameterizedTest
  @CsvSource({
    "-5000, 0, true",
    "-5, 15, true",
    "-500, 1500, true",
    "900, 920, true",
    "60001, 0, false"
  })
  void aScanWaitsForTheTickOfAFileUnlessThatIsFarAhead(long offset, long wait, boolean isProven) {
    List<DataFile> files = file(NOW + offset, null);
    assertThat(FileProof.millisToWait(NOW, files)).isEqualTo(wait);
    assertThat(FileProof.isLateEnough(NOW + wait, files)).isEqualTo(isProven);
    assertThat(FileProof.isLateEnough(NOW, files)).isEqualTo(isProven && wait == 0);
  }

  @Test
  void aFileWithoutATimeNeedsAnEtag() {
    assertThat(FileProof.isLateEnough(NOW, file(0, null))).isFalse();
    assertThat(FileProof.isLateEnough(NOW, file(0, "x"))).isTrue();
  }

  @Test
  void theProofChangesWithTheEtag() {
    assertThat(FileProof.of(file(NOW, null))).isEqualTo(FileProof.WITHOUT_ETAGS);
    assertThat(FileProof.of(file(NOW, "x")))
        .isNotIn(FileProof.WITHOUT_ETAGS, FileProof.of(file(NOW, "y")));
  }
}
