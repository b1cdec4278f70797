package io.freshstats.twin;

import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * One thing that a user does, in a form that either side can run.
 *
 * @param text what a failure prints
 * @param action gives the rows that the user sees, from a side's Spark and its directory
 */
record Statement(String text, BiFunction<Spark, Path, List<List<String>>> action) {
  /** Stands for the directory that holds one side's data. */
  static final String ROOT = "$ROOT";

  static Statement sql(String text) {
    return new Statement(text, (spark, root) -> spark.sql(text.replace(ROOT, root.toString())));
  }

  static Statement call(String text, Consumer<Spark> action) {
    return new Statement(
        text,
        (spark, root) -> {
          action.accept(spark);
          return List.of();
        });
  }

  /** A write of which no metastore hears. */
  static Statement save(String query, String format, String directory) {
    return new Statement(
        "sql(\"%s\").write.mode(append).%s(%s)".formatted(query, format, directory),
        (spark, root) -> {
          spark.save(query, format, Path.of(directory.replace(ROOT, root.toString())));
          return List.of();
        });
  }
}
