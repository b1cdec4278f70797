package io.freshstats.twin;

import java.util.List;
import java.util.Random;

/** The one source of a workload's choices, so that its seed repeats it. */
final class Dice {
  private final Random random;
  private int serial;

  Dice(long seed) {
    random = new Random(seed);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean percent(int chance) {
    return below(100) < chance;
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  String pick(String... choices) {
    return pick(List.of(choices));
  }

  /** A number that was not given before. */
  int serial() {
    return ++serial;
  }

  String newDirectory() {
    return Statement.ROOT + "/data/d" + serial();
  }

  /** Ids overlap, so that joins match. */
  int firstId() {
    return below(20);
  }

  /** Some writes are empty. */
  int rowCount() {
    return percent(10) ? 0 : 1 + below(8);
  }

  String rows(TableModel table, boolean withPartition) {
    return table.rows(firstId(), rowCount(), withPartition);
  }

  Statement saveFile(TableModel table, String directory) {
    return table.saveFile(firstId(), rowCount(), directory);
  }

  /** A partition that probably exists. */
  int oldPartition(TableModel table) {
    return table.partitions.isEmpty() ? below(4) : pick(table.partitions);
  }

  /** A partition that is about to exist, if it does not yet. */
  int anyPartition(TableModel table) {
    int value = below(6);
    table.partitions.add(value);
    return value;
  }
}
