package io.freshstats.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DoubtsTest {
  private long now = 100;
  private final Doubts doubts = new Doubts(() -> now, 1000);

  @Test
  void onlyARefreshThatBeganAfterTheLastChangeSettlesIt() {
    doubts.raise("p=1");
    now = 300;
    doubts.raise("p=1");

    doubts.settle("p=1", 200);
    doubts.settleRaisedBefore(200);
    assertThat(doubts.millisUntilOverdue()).as("counted from the first change").isEqualTo(800);

    doubts.settle("p=1", 301);
    assertThat(doubts.exist()).isFalse();
  }
}
