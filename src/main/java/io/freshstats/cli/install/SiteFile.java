package io.freshstats.cli.install;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.parsers.ParserConfigurationException;
import org.xml.sax.SAXException;

/**
 * A Hadoop configuration file, edited as text so that every other byte of it stays: comments,
 * layout, line ends and encoding. The result is parsed again, and the edit is refused if Hadoop
 * would read another list than we intended. Such a mistake could switch off an authorizer.
 */
final class SiteFile {
  private static final Pattern COMMENT = Pattern.compile("(?s)<!--.*?-->");
  private static final Pattern PROPERTY =
      Pattern.compile("(?s)<property\\b[^>]*(?<!/)>.*?</property\\s*>");
  private static final Pattern VALUE =
      Pattern.compile("(?s)<value\\s*>(.*?)</value\\s*>|<value\\s*/>");
  private static final Pattern END = Pattern.compile("</configuration\\s*>");

  private static final String MARK =
      "<!-- Added by FreshStats. Its uninstall removes the next property. -->";
  private static final Pattern OWN_SETTING =
      Pattern.compile(
          " {0,2}"
              + Pattern.quote(MARK)
              + "\\s*<property>\\s*<name>hive\\.freshstats\\.[^<]*</name>"
              + "\\s*<value>[^<]*</value>\\s*</property>\\r?\\n?");

  final Path path;

  /** The file with one character for each byte, which preserves any encoding that extends ASCII. */
  private final String text;

  /** The text with comments replaced by spaces, so that a position in one is valid in the other. */
  private final String code;

  private final SiteProperties properties;

  private SiteFile(Path path, String text) throws IOException {
    this.path = path;
    this.text = text;
    char[] blanked = text.toCharArray();
    for (Matcher comment = COMMENT.matcher(text); comment.find(); ) {
      Arrays.fill(blanked, comment.start(), comment.end(), ' ');
    }
    this.code = new String(blanked);
    try {
      this.properties = SiteProperties.parse(text.getBytes(ISO_8859_1));
    } catch (SAXException | ParserConfigurationException e) {
      throw new IOException(path + " is not well-formed XML: " + e.getMessage(), e);
    }
  }

  static SiteFile read(Path path) throws IOException {
    return new SiteFile(path, new String(Files.readAllBytes(path), ISO_8859_1));
  }

  byte[] bytes() {
    return text.getBytes(ISO_8859_1);
  }

  boolean includesOtherFiles() {
    return !properties.includes().isEmpty();
  }

  /** Those of the included files that are on this host. */
  List<Path> includedFiles() {
    return properties.includes().stream()
        .map(href -> path.resolveSibling(href.replaceFirst("^file:", "")))
        .filter(Files::isRegularFile)
        .collect(toList());
  }

  /** Whether the file has the property, even with an empty value. */
  boolean defines(String key) {
    return sets(key) || !definitions(key).isEmpty();
  }

  boolean sets(String key) {
    return properties.value(key).isPresent();
  }

  List<String> classes(String key) {
    return Listener.split(properties.value(key).orElse(""));
  }

  /** Returns a copy that lists the listener in its proper position, and keeps all other entries. */
  SiteFile with(Listener listener, String key) throws IOException {
    if (listener.isInPlace(classes(key))) {
      return this;
    }
    List<String> expected = new ArrayList<>(classes(key));
    expected.removeIf(listener.className::equals);
    expected.add(listener.className);
    SiteFile edited = without(listener, key).append(listener, key);
    if (!edited.classes(key).equals(expected)) {
      throw cannotEdit(key);
    }
    return edited;
  }

  private SiteFile append(Listener listener, String key) throws IOException {
    List<MatchResult> definitions = definitions(key);
    if (definitions.isEmpty()) {
      return addAtEnd(key, property(key, listener.className));
    }
    Matcher value = valueOf(definitions.get(definitions.size() - 1), key);
    if (value.group(1) == null) {
      return replace(value.start(), value.end(), "<value>" + listener.className + "</value>");
    }
    String items = value.group(1).replaceFirst("[\\s,]*$", "");
    int end = value.start(1) + items.length();
    return replace(end, end, (items.isEmpty() ? "" : ",") + listener.className);
  }

  /**
   * Returns a copy without the listener under this key. Overridden definitions lose it too, because
   * they take effect again if the last definition becomes empty.
   */
  SiteFile without(Listener listener, String key) throws IOException {
    String ownProperty = property(key, listener.className);
    int own = code.indexOf(ownProperty);
    if (own >= 0) {
      return replace(own, own + ownProperty.length(), "").without(listener, key);
    }
    String name = "(?<![\\w.$])" + Pattern.quote(listener.className) + "(?![\\w.$])";
    Pattern entry = Pattern.compile(",\\s*" + name + "|" + name + "(\\s*,\\s*)?");
    for (MatchResult definition : definitions(key)) {
      if (definition.group().contains(listener.className)) {
        Matcher value = valueOf(definition, key);
        Matcher found = entry.matcher(code).region(value.start(), value.end());
        if (found.find()) {
          return replace(found.start(), found.end(), "").without(listener, key);
        }
      }
    }
    return this;
  }

  /**
   * Returns a copy in which a setting has this value. A property that the file lacks is added with
   * a mark, by which {@link #withoutOwnSettings} finds it again.
   */
  SiteFile withSetting(String key, String value) throws IOException {
    if (properties.value(key).orElse("").equals(value)) {
      return this;
    }
    List<MatchResult> definitions = definitions(key);
    SiteFile edited;
    if (definitions.isEmpty()) {
      edited = addAtEnd(key, "  " + MARK + lineEnd() + property(key, escape(value)));
    } else {
      Matcher old = valueOf(definitions.get(definitions.size() - 1), key);
      edited = replace(old.start(), old.end(), "<value>" + escape(value) + "</value>");
    }
    if (!edited.properties.value(key).orElse("").equals(value)) {
      throw cannotEdit(key);
    }
    return edited;
  }

  /** Returns a copy without the settings that {@link #withSetting} has added. */
  SiteFile withoutOwnSettings() throws IOException {
    return new SiteFile(path, OWN_SETTING.matcher(text).replaceAll(""));
  }

  /** Writes all but plain ASCII as character references, which hold in any encoding. */
  private static String escape(String value) {
    return value
        .codePoints()
        .mapToObj(
            point ->
                point > '~' || "&<>".indexOf(point) >= 0
                    ? "&#" + point + ";"
                    : String.valueOf((char) point))
        .collect(joining());
  }

  private SiteFile addAtEnd(String key, String addition) throws IOException {
    Matcher end = END.matcher(code);
    if (!end.find()) {
      throw cannotEdit(key);
    }
    return replace(end.start(), end.start(), addition);
  }

  private String property(String key, String escapedValue) {
    return String.join(
        lineEnd(),
        "  <property>",
        "    <name>" + key + "</name>",
        "    <value>" + escapedValue + "</value>",
        "  </property>",
        "");
  }

  private String lineEnd() {
    return text.contains("\r\n") ? "\r\n" : "\n";
  }

  private List<MatchResult> definitions(String key) {
    Pattern name = Pattern.compile("<name\\s*>\\s*" + Pattern.quote(key) + "\\s*</name");
    List<MatchResult> found = new ArrayList<>();
    for (Matcher property = PROPERTY.matcher(code); property.find(); ) {
      if (name.matcher(property.group()).find()) {
        found.add(property.toMatchResult());
      }
    }
    return found;
  }

  private Matcher valueOf(MatchResult property, String key) throws IOException {
    Matcher value = VALUE.matcher(code).region(property.start(), property.end());
    if (!value.find() || value.group().contains("<![CDATA[")) {
      throw cannotEdit(key);
    }
    return value;
  }

  private IOException cannotEdit(String key) {
    return new IOException(
        path + " has a form that cannot be edited safely; change " + key + " by hand");
  }

  private SiteFile replace(int start, int end, String replacement) throws IOException {
    return new SiteFile(path, text.substring(0, start) + replacement + text.substring(end));
  }
}
