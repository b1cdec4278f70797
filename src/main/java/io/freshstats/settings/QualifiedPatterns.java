package io.freshstats.settings;

import com.google.common.base.Splitter;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Patterns for tables, each written as {@code database.table}. Both parts may hold {@code *} and
 * {@code ?}, and {@code spark_catalog.} may stand before them.
 */
public final class QualifiedPatterns {
  private final List<Predicate<TableName>> patterns;

  private QualifiedPatterns(List<Predicate<TableName>> patterns) {
    this.patterns = patterns;
  }

  /** Parses patterns with commas between them. Empty if one of them is malformed. */
  public static Optional<QualifiedPatterns> parse(String text) {
    List<Predicate<TableName>> patterns = new ArrayList<>();
    for (String pattern : Splitter.on(',').trimResults().omitEmptyStrings().split(text)) {
      List<String> parts = Identifiers.splitSparkName(pattern);
      if (parts.size() != 2) {
        return Optional.empty();
      }
      NamePatterns databases = NamePatterns.of(parts.subList(0, 1));
      NamePatterns tables = NamePatterns.of(parts.subList(1, 2));
      patterns.add(name -> databases.matches(name.database()) && tables.matches(name.table()));
    }
    return Optional.of(new QualifiedPatterns(patterns));
  }

  public boolean matches(TableName name) {
    return patterns.stream().anyMatch(pattern -> pattern.test(name));
  }
}
