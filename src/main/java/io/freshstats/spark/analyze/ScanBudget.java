package io.freshstats.spark.analyze;

import io.freshstats.spark.shim.ListedPartition;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Limits an analysis, by choosing which of the partitions without a stored entry it scans. */
interface ScanBudget {
  ScanBudget UNLIMITED = lacking -> lacking;

  /**
   * The least that a partition costs, in bytes. Even a tiny one needs a task and a stored entry.
   */
  long MIN_COST = 128 << 10;

  /** Returns the partitions to scan. The given list must have the newest files first. */
  List<ListedPartition> choose(List<ListedPartition> lacking);

  static long cost(ListedPartition partition) {
    return Math.max(MIN_COST, partition.files().size());
  }

  /**
   * The budget after a write of {@code written} bytes. The newest partitions that add up to those
   * bytes are taken to be the write's own. They are scanned, unless they exceed the written bytes
   * by more than {@code budget}. The other partitions are scanned only if all of them fit in what
   * is left of the budget.
   */
  static ScanBudget ofWrite(long written, long budget) {
    return lacking -> {
      int own = 0;
      long spent = -written;
      while (own < lacking.size() && spent < 0) {
        spent += lacking.get(own++).files().size();
      }
      long backlog = lacking.stream().skip(own).mapToLong(ScanBudget::cost).sum();
      return lacking.subList(
          0, spent > budget ? 0 : backlog > budget - Math.max(0, spent) ? own : lacking.size());
    };
  }

  /** A budget that several tables draw on. Each partition is chosen if it fits in what is left. */
  static ScanBudget shared(long budget) {
    AtomicLong left = new AtomicLong(budget);
    return lacking -> {
      List<ListedPartition> chosen = new ArrayList<>();
      for (ListedPartition partition : lacking) {
        if (cost(partition) <= left.get()) {
          left.addAndGet(-cost(partition));
          chosen.add(partition);
        }
      }
      return chosen;
    };
  }
}
