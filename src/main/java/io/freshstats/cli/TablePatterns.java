package io.freshstats.cli;

import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import io.freshstats.settings.Identifiers;
import io.freshstats.settings.NamePatterns;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The table patterns on a command line. A pattern without a dot matches all tables of a database
 * with that name, and any table with that name.
 */
final class TablePatterns {
  private final List<String> texts;
  private final List<List<NamePatterns>> patterns = new ArrayList<>();
  private final Set<String> unmatched;

  /** Parses the patterns. An empty list matches every table. */
  TablePatterns(List<String> texts) {
    this.texts = texts;
    this.unmatched = new LinkedHashSet<>(texts);
    for (String text : texts) {
      List<String> parts = Identifiers.split(text);
      if (parts.isEmpty() || parts.size() > 2) {
        throw new CommandException("'" + text + "' is no pattern; write one such as 'sales.dim_*'");
      }
      patterns.add(
          parts.stream().map(part -> NamePatterns.of(singletonList(part))).collect(toList()));
    }
  }

  boolean isEverything() {
    return patterns.isEmpty();
  }

  boolean mayMatchIn(String database) {
    return isEverything()
        || patterns.stream().anyMatch(parts -> parts.size() == 1 || parts.get(0).matches(database));
  }

  /** Whether any pattern matches. Remembers which did. */
  boolean match(TableName name) {
    boolean any = isEverything();
    for (int i = 0; i < patterns.size(); i++) {
      List<NamePatterns> parts = patterns.get(i);
      boolean database = parts.get(0).matches(name.database());
      boolean table = parts.get(parts.size() - 1).matches(name.table());
      if (parts.size() == 1 ? database || table : database && table) {
        unmatched.remove(texts.get(i));
        any = true;
      }
    }
    return any;
  }

  /** Fails if a pattern has matched no table, so that a typo does not look like a clean result. */
  void requireEachMatched() {
    if (!unmatched.isEmpty()) {
      throw new CommandException(
          "no table matches "
              + String.join(" or ", unmatched)
              + "; list them with: freshstats audit --all");
    }
  }
}
