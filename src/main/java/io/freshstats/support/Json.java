package io.freshstats.support;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.CharacterEscapes;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A JSON object under construction. What is unknown is written as null. */
public final class Json {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .build();

  private final Map<String, Object> fields = new LinkedHashMap<>();

  /** Takes a number, boolean, text, constant, object, collection or optional. */
  public Json put(String name, Object value) {
    fields.put(name, value);
    return this;
  }

  /** A constant as JSON and the command's output spell it. */
  public static String nameOf(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  public String pretty() {
    StringWriter text = new StringWriter();
    writePretty(text);
    return text.toString();
  }

  /** Writes the object with indentation. It leaves the writer open. */
  public void writePretty(Writer target) {
    try (JsonGenerator out = FACTORY.createGenerator(target)) {
      write(out.useDefaultPrettyPrinter(), this);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes the object in a form that cannot end a script element. It leaves the writer open. */
  public void writeForPage(Writer target) throws IOException {
    try (JsonGenerator out = FACTORY.createGenerator(target)) {
      write(out.setCharacterEscapes(new MarkupEscapes()), this);
    }
  }

  /** Escapes the character that opens a tag, besides those that JSON requires. */
  private static final class MarkupEscapes extends CharacterEscapes {
    @Override
    public int[] getEscapeCodesForAscii() {
      int[] codes = standardAsciiEscapesForJSON();
      codes['<'] = ESCAPE_STANDARD;
      return codes;
    }

    @Override
    public @Nullable SerializableString getEscapeSequence(int character) {
      return null;
    }
  }

  private static void write(JsonGenerator out, @Nullable Object value) throws IOException {
    if (value instanceof Json) {
      out.writeStartObject();
      for (Map.Entry<String, Object> field : ((Json) value).fields.entrySet()) {
        out.writeFieldName(field.getKey());
        write(out, field.getValue());
      }
      out.writeEndObject();
    } else if (value instanceof Collection) {
      out.writeStartArray();
      for (Object item : (Collection<?>) value) {
        write(out, item);
      }
      out.writeEndArray();
    } else if (value instanceof Optional) {
      write(out, ((Optional<?>) value).orElse(null));
    } else if (value instanceof OptionalLong) {
      OptionalLong number = (OptionalLong) value;
      write(out, number.isPresent() ? number.getAsLong() : null);
    } else if (value instanceof Enum) {
      out.writeString(nameOf((Enum<?>) value));
    } else {
      out.writeObject(value);
    }
  }
}
