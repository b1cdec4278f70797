package io.freshstats.formats.text;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.io.Work;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.util.HashSet;
import java.util.Set;

/**
 * Finds the rows in the JSON records of one file: an object is a row, and so is each object of an
 * array. As in the engines, only a record's first value is read. No string value is held.
 */
final class JsonRecords {
  static final long MALFORMED = -1;

  private static final int MAX_NESTING = 1000;
  private static final int MAX_NAME_LENGTH = 50_000;

  /** Limits a token while Jackson reads it. Jackson checks its limit on numbers only afterwards. */
  private static final int MAX_TOKEN_LENGTH = 1 << 17;

  /**
   * Names above this length count towards {@link #MAX_LONG_NAMES_LENGTH}, because Jackson keeps up
   * to about 50,000 distinct names for the whole file, however long they are.
   */
  private static final int MAX_SHORT_NAME_LENGTH = 32;

  private static final int MAX_LONG_NAMES_LENGTH = 2 << 20;

  // Up to this many distinct names, of this length together, take too little heap to reserve it.
  private static final int FEW_NAMES = 2048;
  private static final int FEW_NAMES_LENGTH = 64 * 1024;

  /** Jackson's table of names when it is full, and the long names that this class keeps. */
  private static final int MANY_NAMES_HEAP_BYTES = 12 << 20;

  private final JsonFactory factory;
  private final ReadBudget budget;
  private final Set<String> firstNames = new HashSet<>();
  private final Set<String> longNames = new HashSet<>();
  private long longNamesLength;
  private boolean hasManyNames;

  JsonRecords(Iterable<JsonReadFeature> features, ReadBudget budget) {
    this.budget = budget;
    JsonFactoryBuilder builder =
        new JsonFactoryBuilder()
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
            .streamReadConstraints(
                StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_NESTING)
                    .maxNameLength(MAX_NAME_LENGTH)
                    .maxStringLength(MAX_TOKEN_LENGTH)
                    .build());
    features.forEach(builder::enable);
    factory = builder.build();
  }

  /** The rows of a record whose encoding is to be detected, or {@link #MALFORMED}. */
  long rows(InputStream record) throws IOException {
    try (JsonParser parser = factory.createParser(record)) {
      return rows(parser);
    } catch (JsonProcessingException | CharConversionException e) {
      return malformed(e);
    }
  }

  /** The rows of a decoded record, or {@link #MALFORMED}. */
  long rows(Reader record) throws IOException {
    try (JsonParser parser = factory.createParser(record)) {
      return rows(parser);
    } catch (JsonProcessingException e) {
      return malformed(e);
    }
  }

  private long rows(JsonParser parser) throws IOException {
    budget.spend(Work.PARSED_RECORDS, 1);
    try {
      return countObjects(parser);
    } catch (JsonProcessingException e) {
      // Jackson also keeps a name that it read just before the error.
      String name = parser.getParsingContext().getCurrentName();
      if (name != null) {
        noteName(name);
      }
      throw e;
    }
  }

  private long countObjects(JsonParser parser) throws IOException {
    JsonToken first = parser.nextToken();
    if (first == null) {
      return 0;
    }
    if (first != JsonToken.START_ARRAY) {
      return skipObject(parser) ? 1 : MALFORMED;
    }
    long rows = 0;
    for (; parser.nextToken() != JsonToken.END_ARRAY; rows++) {
      if (!skipObject(parser)) {
        return MALFORMED;
      }
    }
    return rows;
  }

  /** Skips the current value if it is an object, and returns false otherwise. */
  private boolean skipObject(JsonParser parser) throws IOException {
    if (!parser.isExpectedStartObjectToken()) {
      return false;
    }
    for (int open = 1; open > 0; ) {
      JsonToken token = parser.nextToken();
      if (token == null) {
        return false;
      } else if (token.isStructStart()) {
        open++;
      } else if (token.isStructEnd()) {
        open--;
      } else if (token == JsonToken.FIELD_NAME) {
        noteName(parser.currentName());
      }
    }
    return true;
  }

  /** Accounts for the heap that Jackson takes to keep a field name. */
  private void noteName(String name) throws IOException {
    if (name.length() > MAX_SHORT_NAME_LENGTH && longNames.add(name)) {
      longNamesLength += name.length();
      Limits.checkLength(
          "the set of long JSON field names", longNamesLength, MAX_LONG_NAMES_LENGTH);
    }
    if (!hasManyNames && firstNames.add(name)) {
      hasManyNames = firstNames.size() > FEW_NAMES || longNamesLength > FEW_NAMES_LENGTH;
      if (hasManyNames) {
        budget.reserve(ReadBudget.Holder.PARSER, MANY_NAMES_HEAP_BYTES);
      }
    }
  }

  private long malformed(IOException cause) throws UncountableException {
    // Jackson's limits differ between engine versions, so this record is malformed only in some.
    if (cause instanceof StreamConstraintsException) {
      throw new UncountableException("a JSON record is past a limit on nesting, names or numbers");
    }
    budget.spend(Work.JSON_ERRORS, 1);
    return MALFORMED;
  }
}
