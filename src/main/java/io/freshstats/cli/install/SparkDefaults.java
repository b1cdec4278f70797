package io.freshstats.cli.install;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A spark-defaults.conf, edited as text so that every other byte of it stays. Spark reads the file
 * as Java properties in UTF-8, where the last line with a key wins. Each addition is parsed again
 * in that way, and is refused if Spark would read other settings than we intended.
 *
 * <p>A line that we add is an <em>own line</em>. A comment above it marks it, so that an undo can
 * tell it from the operator's lines.
 */
public final class SparkDefaults {
  public static final String FILE_NAME = "spark-defaults.conf";
  public static final String EXTENSIONS = "spark.sql.extensions";
  public static final String EXTENSION = "io.freshstats.spark.FreshStatsExtension";
  public static final String STORE_URL = "spark.freshstats.store.url";
  public static final String STORE_USER = "spark.freshstats.store.user";

  private static final String MARK =
      "# Added by FreshStats. Its deploy/install --undo removes the next line.";
  private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";
  private static final String LINE_END = "(?:\\r\\n|\\r|\\n)";

  /** A comment, or a setting with the lines onto which a backslash continues it. */
  private static final Pattern LINE =
      Pattern.compile(
          "(?s)[ \\t\\f]*[#!][^\\r\\n]*+|(?:[^\\\\\\r\\n]++|\\\\\\r\\n|\\\\.|\\\\\\z)++");

  /** The space at the end of a line, including continuations onto nothing. */
  private static final Pattern TRAILING_SPACE = Pattern.compile("(?:\\\\?\\s|\\\\\\z)*+\\z");

  private static final String COMMA = "(?:\\\\?\\s)*+,(?:\\\\?\\s)*+";
  private static final String NAME = "(?<![\\w.$])" + Pattern.quote(EXTENSION) + "(?![\\w.$])";
  private static final Pattern OUR_ENTRY =
      Pattern.compile(",(?:\\\\?\\s)*+" + NAME + "|" + NAME + "(?:" + COMMA + ")?");

  public final Path path;

  /** The file with one character for each byte, which preserves any encoding that extends ASCII. */
  private final String text;

  private final ImmutableMap<String, String> settings;

  SparkDefaults(Path path, String text) throws IOException {
    this.path = path;
    this.text = text;
    if (text.indexOf('\0') >= 0) {
      throw new IOException(path + " is not UTF-8, so Spark cannot read it; save it as UTF-8");
    }
    this.settings = parse(text);
  }

  /** Reads the file. One that does not exist has no settings. */
  public static SparkDefaults read(Path path) throws IOException {
    if (Files.isDirectory(path)) {
      throw new IOException(path + " is a directory, and should be a file");
    }
    byte[] bytes = Files.notExists(path) ? new byte[0] : Files.readAllBytes(path);
    return new SparkDefaults(path, new String(bytes, ISO_8859_1));
  }

  private ImmutableMap<String, String> parse(String part) throws IOException {
    Properties properties = new Properties();
    try {
      properties.load(new StringReader(new String(part.getBytes(ISO_8859_1), UTF_8)));
    } catch (IllegalArgumentException e) {
      throw new IOException(
          path
              + " has a \\u that is no Unicode escape, so Spark cannot read it; double the"
              + " backslash",
          e);
    }
    return ImmutableMap.copyOf(Maps.transformValues(Maps.fromProperties(properties), String::trim));
  }

  byte[] bytes() {
    return text.getBytes(ISO_8859_1);
  }

  /** All settings as Spark reads them. */
  public Map<String, String> settings() {
    return settings;
  }

  /** A setting's value, which is empty if it is not set. */
  public String get(String key) {
    return settings.getOrDefault(key, "");
  }

  /** The items of a setting that is a list with commas. */
  public List<String> list(String key) {
    return Listener.split(get(key));
  }

  /**
   * Fails if the first line was meant to set this key and a byte order mark hides it. Spark takes
   * the mark for a part of the key, and ignores the line.
   */
  public void checkNotHidden(String key) throws IOException {
    if (text.startsWith(BYTE_ORDER_MARK)
        && !settings.containsKey(key)
        && parse(text.substring(BYTE_ORDER_MARK.length())).containsKey(key)) {
      throw new IOException(
          String.format(
              "%s begins with a byte order mark, so Spark ignores its first line, which sets %s;"
                  + " save the file without that mark",
              path, key));
    }
  }

  /** Returns a copy whose list of extensions has ours, after those that it had. */
  SparkDefaults withExtension() throws IOException {
    checkNotHidden(EXTENSIONS);
    if (list(EXTENSIONS).contains(EXTENSION)) {
      return this;
    }
    if (get(EXTENSIONS).isEmpty()) {
      return withOwnLine(EXTENSIONS, EXTENSION);
    }
    List<MatchResult> lines = definitions(EXTENSIONS);
    MatchResult line = lines.get(lines.size() - 1);
    Matcher space = TRAILING_SPACE.matcher(text).region(line.start(), line.end());
    int end = space.find() ? space.start() : line.end();
    return checked(
        replace(end, end, "," + EXTENSION), EXTENSIONS, get(EXTENSIONS) + "," + EXTENSION);
  }

  /**
   * Returns a copy without our extension. Overridden lines lose it too, because they take effect
   * again when a later line goes.
   */
  SparkDefaults withoutExtension() throws IOException {
    for (MatchResult line : definitions(EXTENSIONS)) {
      if (isOwn(line) && EXTENSION.equals(parse(line.group()).get(EXTENSIONS))) {
        return removeOwn(line).withoutExtension();
      }
      Matcher entry = OUR_ENTRY.matcher(text).region(line.start(), line.end());
      if (entry.find()) {
        // An own line to which the operator has added an extension stays, and loses its mark.
        SparkDefaults edited = replace(entry.start(), entry.end(), "");
        return edited.replace(startOfMark(line), line.start(), "").withoutExtension();
      }
    }
    if (list(EXTENSIONS).contains(EXTENSION)) {
      throw cannotEdit(EXTENSIONS);
    }
    return this;
  }

  /** Returns a copy with this setting. Fails if a line of the operator's gives it another value. */
  SparkDefaults with(String key, String value) throws IOException {
    checkNotHidden(key);
    if (get(key).equals(value)) {
      return this;
    }
    SparkDefaults theirs = withoutOwnLines(key);
    if (!theirs.get(key).isEmpty()) {
      throw new IOException(
          path
              + " already sets "
              + key
              + " to another value; change it there, or leave the option out");
    }
    return theirs.withOwnLine(key, value);
  }

  SparkDefaults withoutOwnLines(String key) throws IOException {
    for (MatchResult line : definitions(key)) {
      if (isOwn(line)) {
        return removeOwn(line).withoutOwnLines(key);
      }
    }
    return this;
  }

  /** Adds an own line at the end. A file that has no final line end still has none afterwards. */
  private SparkDefaults withOwnLine(String key, String value) throws IOException {
    Matcher firstLineEnd = Pattern.compile(LINE_END).matcher(text);
    String lineEnd = firstLineEnd.find() ? firstLineEnd.group() : "\n";
    String escaped = new String(value.replace("\\", "\\\\").getBytes(UTF_8), ISO_8859_1);
    String own = MARK + lineEnd + key + "  " + escaped;
    MatchResult last = Iterables.getLast(lines(), null);
    SparkDefaults edited;
    if (last == null || last.end() < text.length()) {
      edited = replace(text.length(), text.length(), own + lineEnd);
    } else if (last.group().matches("(?s).*\\\\" + LINE_END + "?")) {
      // The last line ends in a backslash, and would swallow a line that follows it.
      edited = replace(last.start(), last.start(), own + lineEnd);
    } else {
      edited = replace(text.length(), text.length(), lineEnd + own);
    }
    return checked(edited, key, value);
  }

  /** Removes an own line with its mark and one line end, as {@link #withOwnLine} added them. */
  private SparkDefaults removeOwn(MatchResult line) throws IOException {
    String before = text.substring(0, startOfMark(line));
    String after = text.substring(line.end());
    if (after.isEmpty()) {
      return new SparkDefaults(path, before.replaceFirst(LINE_END + "\\z", ""));
    }
    return new SparkDefaults(path, before + after.replaceFirst(LINE_END, ""));
  }

  private boolean isOwn(MatchResult line) {
    return startOfMark(line) < line.start();
  }

  /** Where the mark above a line starts, or where the line starts if it has no mark. */
  private int startOfMark(MatchResult line) {
    Matcher mark = Pattern.compile(Pattern.quote(MARK) + LINE_END + "\\z").matcher(text);
    return mark.region(0, line.start()).find() ? mark.start() : line.start();
  }

  private List<MatchResult> lines() {
    List<MatchResult> lines = new ArrayList<>();
    for (Matcher line = LINE.matcher(text); line.find(); ) {
      lines.add(line.toMatchResult());
    }
    return lines;
  }

  private List<MatchResult> definitions(String key) throws IOException {
    List<MatchResult> found = new ArrayList<>();
    for (MatchResult line : lines()) {
      if (parse(line.group()).containsKey(key)) {
        found.add(line);
      }
    }
    return found;
  }

  /** Returns the edited file if it gives the key this value and changes no other setting. */
  private SparkDefaults checked(SparkDefaults edited, String key, String value) throws IOException {
    Map<String, String> expected = new HashMap<>(settings);
    expected.put(key, value);
    if (!edited.settings.equals(expected)) {
      throw cannotEdit(key);
    }
    return edited;
  }

  private IOException cannotEdit(String key) {
    return new IOException(
        path + " has a form that cannot be edited safely; change " + key + " by hand");
  }

  private SparkDefaults replace(int start, int end, String replacement) throws IOException {
    return new SparkDefaults(path, text.substring(0, start) + replacement + text.substring(end));
  }
}
