package io.freshstats.cli.install;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParserFactory;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/**
 * A Hadoop configuration file, edited as text so that every other byte of it stays: comments,
 * layout, line ends and encoding.
 */
final class SiteFile {
  static final String LISTENER = "io.freshstats.FreshStatsListener";
  static final String HIVE_KEY = "hive.metastore.event.listeners";

  private static final Pattern COMMENT = Pattern.compile("(?s)<!--.*?-->");
  private static final Pattern PROPERTY = Pattern.compile("(?s)<property\\b.*?</property\\s*>");
  private static final Pattern VALUE =
      Pattern.compile("(?s)<value\\s*>(.*?)</value\\s*>|<value\\s*/>");
  private static final Pattern END = Pattern.compile("</configuration\\s*>");
  private static final String OUR_ITEM = "(?<![\\w.$])" + Pattern.quote(LISTENER) + "(?![\\w.$])";

  final Path path;

  /** One character for each byte, which keeps any encoding that extends ASCII as it is. */
  private final String text;

  /** The same with comments blanked out, in which searches find the same positions. */
  private final String code;

  private SiteFile(Path path, String text) throws IOException {
    this.path = path;
    this.text = text;
    char[] blanked = text.toCharArray();
    for (Matcher comment = COMMENT.matcher(text); comment.find(); ) {
      Arrays.fill(blanked, comment.start(), comment.end(), ' ');
    }
    this.code = new String(blanked);
    checkWellFormed();
  }

  static SiteFile read(Path path) throws IOException {
    return new SiteFile(path, new String(Files.readAllBytes(path), ISO_8859_1));
  }

  private void checkWellFormed() throws IOException {
    try {
      SAXParserFactory parsers = SAXParserFactory.newInstance();
      parsers.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
      parsers.newSAXParser().parse(new ByteArrayInputStream(bytes()), new DefaultHandler());
    } catch (SAXException | ParserConfigurationException e) {
      throw new IOException(path + " is not well-formed XML: " + e.getMessage(), e);
    }
  }

  byte[] bytes() {
    return text.getBytes(ISO_8859_1);
  }

  boolean includesOtherFiles() {
    return Pattern.compile("<\\w+:include\\b").matcher(code).find();
  }

  boolean defines(String key) {
    return property(key).isPresent();
  }

  SiteFile withListener(String key) throws IOException {
    Optional<MatchResult> property = property(key);
    if (!property.isPresent()) {
      Matcher end = END.matcher(code);
      if (!end.find()) {
        throw cannotEdit();
      }
      return replace(end.start(), end.start(), ownProperty());
    }
    Matcher value = valueOf(property.get());
    String list = value.group(1) == null ? "" : value.group(1);
    if (Pattern.compile(OUR_ITEM).matcher(list).find()) {
      return this;
    }
    if (value.group(1) == null) {
      return replace(value.start(), value.end(), "<value>" + LISTENER + "</value>");
    }
    String items = list.replaceFirst("[\\s,]*$", "");
    int end = value.start(1) + items.length();
    return replace(end, end, (items.isEmpty() ? "" : ",") + LISTENER);
  }

  SiteFile withoutListener(String key) throws IOException {
    int own = code.indexOf(ownProperty());
    if (own >= 0) {
      return replace(own, own + ownProperty().length(), "");
    }
    Optional<MatchResult> property =
        property(key).filter(found -> found.group().contains(LISTENER));
    if (!property.isPresent()) {
      return this;
    }
    Matcher value = valueOf(property.get());
    Matcher item =
        Pattern.compile(",\\s*" + OUR_ITEM + "|" + OUR_ITEM + "(\\s*,\\s*)?")
            .matcher(code)
            .region(value.start(), value.end());
    return item.find() ? replace(item.start(), item.end(), "") : this;
  }

  private String ownProperty() {
    return String.join(
        text.contains("\r\n") ? "\r\n" : "\n",
        "  <property>",
        "    <name>" + HIVE_KEY + "</name>",
        "    <value>" + LISTENER + "</value>",
        "  </property>",
        "");
  }

  /** The last definition, which is the one that counts. */
  private Optional<MatchResult> property(String key) {
    Pattern name = Pattern.compile("<name\\s*>\\s*" + Pattern.quote(key) + "\\s*</name");
    Optional<MatchResult> last = Optional.empty();
    for (Matcher property = PROPERTY.matcher(code); property.find(); ) {
      if (name.matcher(property.group()).find()) {
        last = Optional.of(property.toMatchResult());
      }
    }
    return last;
  }

  private Matcher valueOf(MatchResult property) throws IOException {
    Matcher value = VALUE.matcher(code).region(property.start(), property.end());
    if (!value.find() || value.group().contains("<![CDATA[")) {
      throw cannotEdit();
    }
    return value;
  }

  private IOException cannotEdit() {
    return new IOException(
        path + " has a form that cannot be edited safely; change " + HIVE_KEY + " by hand");
  }

  private SiteFile replace(int start, int end, String replacement) throws IOException {
    return new SiteFile(path, text.substring(0, start) + replacement + text.substring(end));
  }
}
