package io.freshstats.report;

import com.google.common.base.CaseFormat;
import com.google.common.math.Quantiles;
import io.freshstats.eventlog.QueryRun;
import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.function.ToLongFunction;

/** The runs of one recurring query in one period. Figures are medians over the successful runs. */
public final class Runs {
  /** What is measured of each run. The names in lower camel case are those of the JSON. */
  public enum Figure {
    MILLIS(QueryRun::millis),
    TASK_MILLIS(QueryRun::taskMillis),
    SHUFFLED_BYTES(QueryRun::shuffledBytes),
    INPUT_BYTES(QueryRun::inputBytes);

    @SuppressWarnings("ImmutableEnumChecker") // A method reference has no state.
    private final ToLongFunction<QueryRun> getter;

    Figure(ToLongFunction<QueryRun> getter) {
      this.getter = getter;
    }

    String jsonName() {
      return CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.LOWER_CAMEL, name());
    }
  }

  /** Past this number, a random sample stands for all runs, so that the heap stays bounded. */
  private static final int MAX_SAMPLES = 101;

  private final List<long[]> samples = new ArrayList<>(1);
  private int succeeded;
  private int failed;

  void add(QueryRun run) {
    if (run.outcome() == QueryRun.Outcome.FAILED) {
      failed++;
    } else if (run.outcome() == QueryRun.Outcome.SUCCEEDED) {
      succeeded++;
      long[] sample =
          Arrays.stream(Figure.values())
              .mapToLong(figure -> figure.getter.applyAsLong(run))
              .toArray();
      // The seed makes the report repeatable.
      int place = new SplittableRandom(succeeded).nextInt(succeeded);
      if (samples.size() < MAX_SAMPLES) {
        samples.add(sample);
      } else if (place < MAX_SAMPLES) {
        samples.set(place, sample);
      }
    }
  }

  public int succeeded() {
    return succeeded;
  }

  public int failed() {
    return failed;
  }

  /** The runs that have ended, successfully or not. */
  public int count() {
    return succeeded + failed;
  }

  /** Returns empty if no run has succeeded. */
  public OptionalLong median(Figure figure) {
    if (samples.isEmpty()) {
      return OptionalLong.empty();
    }
    int index = Arrays.asList(Figure.values()).indexOf(figure);
    long[] values = samples.stream().mapToLong(sample -> sample[index]).toArray();
    return OptionalLong.of(Math.round(Quantiles.median().compute(values)));
  }

  Json toJson() {
    Json json = new Json().put("runs", count()).put("failed", failed);
    for (Figure figure : Figure.values()) {
      json.put(figure.jsonName(), median(figure));
    }
    return json;
  }
}
