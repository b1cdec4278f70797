package io.freshstats.benchmark;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** The repeated measurements of one thing. */
final class Samples {
  interface Action {
    void run() throws Exception;
  }

  private final List<Double> values = new ArrayList<>();

  static double millis(Action action) throws Exception {
    long start = System.nanoTime();
    action.run();
    return (System.nanoTime() - start) / 1e6;
  }

  /** Runs each side once a round, in an order that turns, after rounds that only warm up. */
  @SafeVarargs
  static List<Samples> inTurn(int warmUps, int rounds, Callable<Double>... sides) throws Exception {
    List<Samples> samples = Stream.generate(Samples::new).limit(sides.length).toList();
    for (int round = 0; round < warmUps + rounds; round++) {
      for (int turn = 0; turn < sides.length; turn++) {
        int side = (round + turn) % sides.length;
        double value = sides[side].call();
        if (round >= warmUps) {
          samples.get(side).add(value);
        }
      }
    }
    return samples;
  }

  void add(double value) {
    values.add(value);
    Collections.sort(values);
  }

  double median() {
    return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
  }

  double percentile99() {
    return values.get((int) Math.ceil(values.size() * 0.99) - 1);
  }

  /** With three significant digits. */
  static String format(double value) {
    BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros();
    return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
  }

  /** The median, and in brackets the least and the greatest. */
  @Override
  public String toString() {
    return "%s (%s to %s)"
        .formatted(format(median()), format(values.get(0)), format(values.get(values.size() - 1)));
  }
}
