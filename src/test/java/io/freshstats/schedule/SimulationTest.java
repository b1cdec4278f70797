package io.freshstats.schedule;

import static io.freshstats.testing.Tables.settings;

import io.freshstats.settings.Settings;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.junit.jupiter.api.Test;

/**
 * Whatever happens, statistics converge without a sweep, none is false meanwhile, no wait exceeds
 * its bound, and work stays bounded. {@code -Dfreshstats.test.seed} and {@code
 * -Dfreshstats.test.runs} pick others.
 */
class SimulationTest {
  private static final Logger PRODUCT_LOG = Logger.getLogger("io.freshstats");

  @Test
  void seededRuns() {
    Settings settings =
        settings(
            "wait", Simulation.WAIT + "ms",
            "sweep.period", Simulation.SWEEP_PERIOD + "ms",
            "withdraw.after", Simulation.INVALIDATE_AFTER + "ms");
    long first = Long.getLong("freshstats.test.seed", 1);
    Level level = PRODUCT_LOG.getLevel();
    PRODUCT_LOG.setLevel(Level.ERROR);
    try {
      for (long seed = first;
          seed < first + Integer.getInteger("freshstats.test.runs", 1000);
          seed++) {
        Simulation simulation = new Simulation(seed, settings);
        try {
          simulation.run();
        } catch (AssertionError | RuntimeException failure) {
          throw new AssertionError(
              "Seed " + seed + ": " + failure + "\n" + String.join("\n", simulation.story),
              failure);
        }
      }
    } finally {
      PRODUCT_LOG.setLevel(level);
    }
  }
}
