package io.freshstats.report;

import static java.util.stream.Collectors.toList;

import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * The queries that ran both before and after a change. A sum counts each query's median once, so it
 * does not matter how long the two periods are, or how often a query ran in each.
 */
public final class Comparison {
  /** The matched queries, from the worst change to the best. */
  public final List<RecurringQuery> matched = new ArrayList<>();

  public final long onlyBefore;
  public final long onlyAfter;

  Comparison(Collection<RecurringQuery> queries) {
    queries.stream().filter(query -> query.change().isPresent()).forEach(matched::add);
    matched.sort(
        Comparator.comparing((RecurringQuery query) -> query.change().get())
            .thenComparingLong(RecurringQuery::savedMillis));
    onlyBefore =
        queries.stream().filter(query -> query.before.count() > 0).count() - matched.size();
    onlyAfter = queries.stream().filter(query -> query.after.count() > 0).count() - matched.size();
  }

  /** The matched queries that have changed in one way. */
  public List<RecurringQuery> having(RecurringQuery.Change change) {
    return matched.stream().filter(query -> query.change().get() == change).collect(toList());
  }

  private Stream<RecurringQuery> timed() {
    return matched.stream().filter(RecurringQuery::hasBothTimes);
  }

  public long sumBefore(Runs.Figure figure) {
    return timed().mapToLong(query -> query.before.median(figure).orElse(0)).sum();
  }

  public long sumAfter(Runs.Figure figure) {
    return timed().mapToLong(query -> query.after.median(figure).orElse(0)).sum();
  }

  /** The geometric mean of each query's time before divided by its time after. */
  public Optional<Double> speedup() {
    OptionalDouble logarithm = timed().mapToDouble(query -> Math.log(query.speedup())).average();
    return logarithm.isPresent()
        ? Optional.of(Math.exp(logarithm.getAsDouble()))
        : Optional.empty();
  }

  Json toJson() {
    Json changes = new Json();
    for (RecurringQuery.Change change : RecurringQuery.Change.values()) {
      changes.put(Json.nameOf(change), having(change).size());
    }
    Json before = new Json();
    Json after = new Json();
    for (Runs.Figure figure : Runs.Figure.values()) {
      before.put(figure.jsonName(), sumBefore(figure));
      after.put(figure.jsonName(), sumAfter(figure));
    }
    return new Json()
        .put("matched", matched.size())
        .put("onlyBefore", onlyBefore)
        .put("onlyAfter", onlyAfter)
        .put("changes", changes)
        .put("speedup", speedup())
        .put("before", before)
        .put("after", after);
  }
}
