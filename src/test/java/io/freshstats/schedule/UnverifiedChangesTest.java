package io.freshstats.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshResult.Leftover;
import io.freshstats.refresh.RefreshResult.Status;
import io.freshstats.refresh.Scope;
import java.util.List;
import org.junit.jupiter.api.Test;

class UnverifiedChangesTest {
  private final UnverifiedChanges changes = new UnverifiedChanges(1000);

  @Test
  void onlyARefreshThatBeganAfterTheLastFailureVerifiesAChange() {
    RefreshResult failed =
        new RefreshResult.Builder()
            .leave(Leftover.UNVERIFIED, Scope.of(List.of("p=1")))
            .build(Status.DONE);
    RefreshResult listed = new RefreshResult.Builder().verify("p=1").build(Status.DONE);
    changes.update(failed, 90, 100);
    changes.update(failed, 290, 300);

    changes.update(listed, 200, 400);
    assertThat(changes.millisUntilOverdue(400)).as("counted from the first failure").hasValue(700);
    assertThat(changes.overdue(1100)).containsExactly("p=1");

    changes.update(listed, 301, 500);
    assertThat(changes.exist()).isFalse();
  }
}
