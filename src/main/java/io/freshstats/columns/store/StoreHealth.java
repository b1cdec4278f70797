package io.freshstats.columns.store;

import static java.util.Collections.emptySet;
import static java.util.Collections.singleton;
import static java.util.Comparator.naturalOrder;

import com.google.auto.value.AutoValue;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** What a login can do with a store. Finding that out never creates or changes the store. */
@AutoValue
public abstract class StoreHealth {
  /** The format that this release writes. It migrates earlier ones, and refuses later ones. */
  public static final int CURRENT_FORMAT = Schema.VERSION;

  /** The store's newest format; 0 if no analysis has created the store yet. */
  public abstract int format();

  /** Why the login cannot read all of the store's tables, which queries and analyses need. */
  public abstract Optional<String> readProblem();

  /**
   * Why the login cannot change all of the store's tables, which only analyses need. The right to
   * create tables is not tested, because MySQL cannot roll that back.
   */
  public abstract Optional<String> writeProblem();

  /**
   * Examines the store. Grants are tested only on tables that exist, so with format 0 or a later
   * format no problem is reported.
   *
   * @throws StoreException if the login fails, or may not read the store's format
   */
  public static StoreHealth of(StoreAddress address) {
    try (StoreDatabase database = new StoreDatabase(address, false, Duration.ZERO)) {
      int format = Schema.formats(database).stream().max(naturalOrder()).orElse(0);
      Set<String> tables = emptySet();
      if (format == CURRENT_FORMAT) {
        tables = Schema.TABLES.keySet();
      } else if (format == 1) {
        tables = singleton(Schema.FORMATS);
      }
      return new AutoValue_StoreHealth(
          format,
          firstFailure(database, tables, "select * from TABLE where 1 = 0"),
          firstFailure(
              database,
              tables,
              "delete from TABLE where 1 = 0",
              "insert into TABLE select * from TABLE where 1 = 0"));
    }
  }

  /** Runs statements that touch no row on each table, and returns why the first of them failed. */
  private static Optional<String> firstFailure(
      StoreDatabase database, Set<String> tables, String... statements) {
    try {
      for (String table : tables) {
        for (String statement : statements) {
          database.run(transaction -> transaction.execute(statement.replace("TABLE", table)));
        }
      }
      return Optional.empty();
    } catch (StoreException failure) {
      return Optional.of(String.valueOf(failure.getMessage()));
    }
  }
}
