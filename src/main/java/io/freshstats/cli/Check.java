package io.freshstats.cli;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableList;
import java.util.List;
import java.util.Optional;

/** What one of the checks of {@code doctor} found, and if that is a fault, how to fix it. */
@AutoValue
abstract class Check {
  abstract String observation();

  abstract Optional<String> remedy();

  /** What could be better in an installation that works, each with its remedy. */
  abstract ImmutableList<String> warnings();

  static Check sound(String observation, String... warnings) {
    return sound(observation, ImmutableList.copyOf(warnings));
  }

  static Check sound(String observation, List<String> warnings) {
    return new AutoValue_Check(observation, Optional.empty(), ImmutableList.copyOf(warnings));
  }

  static Check fault(String observation, String remedy) {
    return new AutoValue_Check(observation, Optional.of(remedy), ImmutableList.of());
  }

  /** True if the check found no fault. There may still be warnings. */
  boolean isSound() {
    return !remedy().isPresent();
  }
}
