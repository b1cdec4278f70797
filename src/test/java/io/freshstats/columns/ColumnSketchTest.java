package io.freshstats.columns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnSketchTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 40, 3000, 60_000, 1_000_000})
  void mergedPartsGiveExactCountsAndCloseEstimates(int range) {
    Random random = new Random(range);
    List<Long> values = new ArrayList<>();
    ColumnSketch all = new ColumnSketch();
    for (int part = 0; part < 30; part++) {
      Collector collector = new Collector(2);
      collector.addNull(part);
      for (int row = random.nextInt(10_000); row > 0; row--) {
        values.add((long) random.nextInt(range) - 7);
        collector.addLong(values.get(values.size() - 1), 1);
      }
      all = new ColumnSketch().add(all.add(collector.pack()).pack());
    }
    Collections.sort(values);

    assertThat(all.nulls()).isEqualTo(435);
    assertThat(all.values()).isEqualTo(values.size());
    assertThat(all.min()).contains(BigDecimal.valueOf(values.get(0), 2));
    assertThat(all.max()).contains(BigDecimal.valueOf(values.get(values.size() - 1), 2));
    assertThat(all.distinctValues())
        .isCloseTo(values.stream().distinct().count(), withinPercentage(3));
    assertThat(Math.round(all.binEnds(2)[1] * 100))
        .isBetween(values.get(values.size() * 47 / 100), values.get(values.size() * 53 / 100));
  }

  /**
   * Large parts are sampled. They must keep their weight beside small ones, whatever their order.
   */
  @ParameterizedTest
  @ValueSource(strings = {"sorted", "cyclic", "random"})
  void binsHoldEquallyManyRowsWithinOneAndAHalfPercent(String order) {
    Random random = new Random(1);
    long[] values = new long[2_000_000];
    Arrays.setAll(
        values,
        i ->
            switch (order) {
              case "sorted" -> i;
              case "cyclic" -> i % 1024;
              default -> (long) (random.nextGaussian() * 1e6);
            });
    ColumnSketch all = new ColumnSketch();
    for (int from = 0; from < values.length; ) {
      int to = from == 0 ? values.length / 2 : from + 4000;
      Collector collector = new Collector(0);
      Arrays.stream(values, from, to).forEach(value -> collector.addLong(value, 1));
      all.add(collector.pack());
      from = to;
    }
    Arrays.sort(values);
    double[] ends = all.binEnds(20);
    for (int bin = 1; bin < 20; bin++) {
      assertThat((long) ends[bin])
          .isBetween(values[bin * 100_000 - 30_000], values[bin * 100_000 + 30_000]);
    }
  }

  @Test
  void eachSmallNumberCountsAsDistinctOnce() {
    Collector collector = new Collector(0);
    LongStream.range(0, 3000).forEach(row -> collector.addLong(row % 100 - 50, 1));
    assertThat(new ColumnSketch().add(collector.pack()).distinctValues()).isEqualTo(100);
  }

  @Test
  void aValueCountsForAllOfItsRows() {
    Collector collector = new Collector(0);
    collector.addHashed(1, 10, 3);
    collector.addHashed(2, 1, 1);
    ColumnSketch sketch = new ColumnSketch().add(collector.pack());
    assertThat(
            List.of(
                sketch.values(),
                sketch.distinctValues(),
                sketch.averageLength(),
                sketch.greatestLength()))
        .containsExactly(4L, 2L, 8L, 10L);
  }

  /** Stores of format 1 hold bytes like these, and every later release must read them. */
  @Test
  void format1StaysReadable() {
    Collector collector = new Collector(1);
    collector.addNull(2);
    collector.addLong(15, 1);
    collector.addLong(-5, 1);
    SerializedSketch stored =
        SerializedSketch.ofFormat1(
                Base64.getDecoder()
                    .decode(
                        "AAAAAAAAAAIAAAAAAAAAAgAAAAAAAAAAAAAAAAAAAAAAAAgtMC41IDEuNQIBBw4DCAIA21ItBEnC1wY="),
                Base64.getDecoder()
                    .decode(
                        "BQEPAAABCAACAAAAAAAAAAABAQD+AAAAAAAAAAAA4L8AAAAAAAD4PwAAAAAAAOC/AAAAAAAA+D8="),
                4)
            .orElseThrow();

    ColumnSketch sketch = new ColumnSketch().add(stored).add(collector.pack());
    assertThat(List.of(sketch.nulls(), sketch.values(), sketch.distinctValues()))
        .containsExactly(4L, 4L, 2L);
    assertThat(new ColumnSketch().add(stored).binEnds(1)).containsExactly(-0.5, 1.5);
  }
}
