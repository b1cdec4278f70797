package io.freshstats.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class HangingFileSystemsTest {
  private final HangingFileSystems breaker = new HangingFileSystems(15_000);

  private void timeOut(String... tables) {
    for (String table : tables) {
      breaker.wasLate(table, table, 0, 30_000);
    }
  }

  @Test
  void oneTableDoesNotOpenItHoweverManyOfItsPartitionsHang() {
    for (int partition = 0; partition < 10; partition++) {
      breaker.wasLate("t", "/t/p=" + partition, 0, 30_000);
    }
    assertThat(breaker.hangs("/t/p=10")).isFalse();
  }

  @Test
  void itCoversWhatHangsAndOnlyAnAnswerFromThereClosesIt() {
    timeOut("/w/db/t1", "/w/db/t2", "/w/db/t3");
    assertThat(breaker.hangs("/w/db2/t")).isFalse();
    timeOut("/w/other/t");
    assertThat(breaker.hangs("/w/db2/t")).isTrue();

    breaker.answered("/elsewhere/t", 31_000);
    assertThat(breaker.hangs("/w/db/t4")).isTrue();
    breaker.answered("/w/db2/t", 31_000);
    assertThat(breaker.hangs("/w/db/t4")).isFalse();
  }

  @Test
  void scatteredTablesThatHangAmongOthersThatAnswerDoNotOpenIt() {
    breaker.answered("/w/healthy", 20_000);
    timeOut("/w/a", "/w/b", "/w/c");
    assertThat(breaker.hangs("/w/healthy")).isFalse();
  }

  @Test
  void probesGrowRarerAndTablesThatHaveTimedOutComeSecond() {
    timeOut("/a", "/b", "/c");
    assertThat(breaker.admits("/a", "/a", 31_000)).isFalse();
    assertThat(LongStream.range(30, 100).filter(at -> breaker.admits("new", "/new", at * 1000)))
        .containsExactly(31L, 33L, 37L, 45L, 60L, 75L, 90L);
    assertThat(breaker.admits("/a", "/a", 120_000)).isTrue();
  }
}
