package io.freshstats.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.freshstats.support.Json;
import io.freshstats.support.Threads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command's output. Control characters are escaped, since names and paths come from users. */
final class Terminal {
  private static final long PROGRESS_MILLIS = 2000;
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  @Option(names = "--json", description = "Prints the result as one JSON object.")
  boolean json;

  @Option(names = "--verbose", description = "Shows what Hive and Hadoop log, and stack traces.")
  boolean verbose;

  @Spec @Nullable CommandSpec spec;

  private final List<List<String>> rows = new ArrayList<>();
  private long nextProgressAt = Threads.now() + PROGRESS_MILLIS;

  /** Prints a line of the result, unless that is wanted as JSON. */
  void line(String text) {
    if (!json) {
      commandLine().getOut().println(visible(text));
    }
  }

  /** Adds a row to the table that {@link #endTable} prints. */
  void row(String... cells) {
    rows.add(Lists.transform(Arrays.asList(cells), Terminal::visible));
  }

  /** Prints the rows in columns. The columns with the given indexes are aligned to the right. */
  void endTable(Integer... rightAligned) {
    Map<Integer, Integer> widths = new HashMap<>();
    for (List<String> row : rows) {
      for (int column = 0; column < row.size(); column++) {
        widths.merge(column, row.get(column).length(), Math::max);
      }
    }
    for (List<String> row : rows) {
      StringBuilder text = new StringBuilder();
      for (int column = 0; column < row.size(); column++) {
        String alignment = Arrays.asList(rightAligned).contains(column) ? "%" : "%-";
        int width = Math.max(1, widths.getOrDefault(column, 0));
        text.append(String.format(alignment + width + "s  ", row.get(column)));
      }
      line(text.toString().replaceFirst(" +$", ""));
    }
    rows.clear();
  }

  /** Prints the result, if it is wanted as JSON. */
  void result(Json object) {
    if (json) {
      object.writePretty(commandLine().getOut());
      commandLine().getOut().println();
    }
  }

  /** Reports progress on standard error, at most once every two seconds. */
  void progress(String text) {
    progress(() -> text);
  }

  /** Does the same, and builds the text only if it is shown. */
  synchronized void progress(Supplier<String> text) {
    if (Threads.now() >= nextProgressAt) {
      nextProgressAt = Threads.now() + PROGRESS_MILLIS;
      commandLine().getErr().println("... " + visible(text.get()));
    }
  }

  private CommandLine commandLine() {
    return requireNonNull(spec).commandLine();
  }

  static String visible(String text) {
    Matcher control = CONTROL.matcher(text);
    StringBuffer shown = new StringBuffer();
    while (control.find()) {
      control.appendReplacement(shown, String.format("\\\\u%04x", control.group().codePointAt(0)));
    }
    return control.appendTail(shown).toString();
  }
}
