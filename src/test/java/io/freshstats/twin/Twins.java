package io.freshstats.twin;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.testing.Spark;
import io.freshstats.twin.Side.Outcome;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Runs each statement on both sides at once, and keeps a transcript and the differences. */
final class Twins {
  static final String CBO = "spark.sql.cbo.enabled";

  private static final int MAX_STATEMENTS_SHOWN = 40;
  private static final Pattern TABLE = Pattern.compile("\\bt\\d+\\b");

  private final Side stock;
  private final Side ours;
  private final Path transcript;
  private final boolean withExtension;
  private final List<String> history = new ArrayList<>();
  private final List<String> differences = new ArrayList<>();
  private String session = "first";
  private int failures;

  /** Without the extension on our side, both sides have the cost-based optimizer on. */
  Twins(Side stock, Side ours, Path transcript, boolean withExtension) {
    this.withExtension = withExtension;
    this.stock = stock;
    this.ours = ours;
    this.transcript = transcript;
  }

  void useSession(String name) {
    session = name;
  }

  /** Returns whether the statement succeeded on the stock side. */
  boolean run(Statement statement) {
    history.add("%d [%s] %s".formatted(history.size() + 1, session, statement.text()));
    Outcome outcome = compare(statement);
    log(history.get(history.size() - 1) + "\n    " + outcome);
    if (outcome.failed()) {
      failures++;
    }
    return !outcome.failed();
  }

  /** A check that does not count as a statement. Returns whether the table exists. */
  boolean compareDefinition(String table) {
    return !compare(Statement.sql("SHOW CREATE TABLE " + table)).failed();
  }

  /**
   * Without the extension, a new session plans on no size below the truth, whatever came before.
   */
  void checkSize(String table) {
    try {
      long missing = withExtension ? 0 : ours.underestimate(table);
      if (missing > 0) {
        report("TOO SMALL: a new session misses " + missing + " bytes of " + table);
      }
    } catch (Spark.QueryException unplanned) {
      // Spark plans no table whose location is missing. Then it must fail on stock too.
      assertThatThrownBy(() -> stock.underestimate(table), "on ours: %s", unplanned)
          .isInstanceOf(Spark.QueryException.class);
    }
  }

  int statements() {
    return history.size();
  }

  /** The statements that failed on the stock side. */
  int failures() {
    return failures;
  }

  List<String> differences() {
    return differences;
  }

  private Outcome compare(Statement statement) {
    CompletableFuture<Outcome> running =
        CompletableFuture.supplyAsync(() -> stock.run(session, statement));
    Outcome actual = ours.run(session, statement);
    Outcome expected = running.join();
    if (withExtension && expected.failed() && !actual.failed()) {
      expected = retryAfterRefresh(statement);
    }
    if (!withExtension && !actual.equals(expected) && statement.text().startsWith("SELECT")) {
      expected = onStockWithoutCbo(statement);
    }
    if (!actual.equals(expected)) {
      report(
          "DIFFERENT: %s\n  stock: %s\n  ours:  %s".formatted(statement.text(), expected, actual));
    }
    return expected;
  }

  /** Stock itself can be wrong, where it keeps results of ANALYZE that we remove as outdated. */
  private Outcome onStockWithoutCbo(Statement query) {
    log("    repeated on stock without the cost-based optimizer");
    stock.run(session, Statement.sql("SET " + CBO + " = false"));
    Outcome outcome = stock.run(session, query);
    stock.run(session, Statement.sql("SET " + CBO + " = true"));
    return outcome;
  }

  /** The extension refreshes a table that another session has changed. On stock, the user must. */
  private Outcome retryAfterRefresh(Statement statement) {
    for (String table :
        TABLE.matcher(statement.text()).results().map(MatchResult::group).toList()) {
      Statement refresh = Statement.sql("REFRESH TABLE " + table);
      log("    " + refresh.text());
      List.of(stock, ours).forEach(side -> side.run(session, refresh));
    }
    return stock.run(session, statement);
  }

  private void report(String difference) {
    log(difference);
    List<String> recent =
        history.subList(Math.max(0, history.size() - MAX_STATEMENTS_SHOWN), history.size());
    differences.add(String.join("\n", recent) + "\n" + difference);
  }

  private void log(String text) {
    try {
      Files.writeString(transcript, text + "\n", CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
