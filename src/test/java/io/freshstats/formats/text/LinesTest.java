package io.freshstats.formats.text;

import static io.freshstats.formats.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.MemorySource;
import io.freshstats.formats.Tables;
import io.freshstats.formats.core.Format;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.LineReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our two splitters against Hadoop's, with the buffers of both ending anywhere. */
class LinesTest {
  private final Random random = new Random(1);

  @Test
  void defaultLineEndings() throws IOException {
    for (int round = 0; round < 5000; round++) {
      // The last two differ from LF and CR in the top bit only.
      byte[] text = randomText("\n\r\n\rab\0\13\212\215", round % 500 == 0 ? 200_000 : 60);
      List<String> expected = hadoopLines(text, null, 1 + random.nextInt(20));
      assertThat(LineCount.of(stream(text)).lines()).isEqualTo(expected.size());
      assertThat(lines(Delimiter.DEFAULT, text)).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"|", "\n", "\r\n", "|a", "a|b"})
  void delimitersThatCannotOverlap(String delimiter) throws IOException {
    for (int round = 0; round < 1000; round++) {
      byte[] text = randomText("||ab\r\n", round % 500 == 0 ? 200_000 : 60);
      assertSplitsLikeHadoop(delimiter, text, 1 + random.nextInt(20));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"||", "|a|", "||a"})
  void delimitersThatOverlapWithinHadoopsFirstBuffer(String delimiter) throws IOException {
    for (int round = 0; round < 1000; round++) {
      assertSplitsLikeHadoop(delimiter, randomText("||a", 60), 4096);
    }
  }

  @Test
  void overlapsFurtherOnHaveNoOneCount() throws IOException {
    String start = "x".repeat(4094);
    byte[] text = (start + "|||ax").getBytes(UTF_8);
    byte[] delimiter = "||a".getBytes(UTF_8);
    assertThat(hadoopLines(text, delimiter, 4096)).hasSize(1);
    assertThat(hadoopLines(text, delimiter, 65_536)).hasSize(2);
    assertRefused("overlap", () -> lines(Delimiter.of("||a", UTF_8), text));

    Format doubled = Tables.spark("text", "lineSep=||");
    assertRefused("overlap", () -> Tables.count(doubled, start + "a||||b"));
    assertThat(Tables.count(doubled, start + "a||b|c||d")).isEqualTo(3);
  }

  @Test
  void theFirstLoneReturnIsFoundWhereverItLies() throws IOException {
    for (int before = 0; before < 40; before++) {
      LineCount count = LineCount.of(stream(("a\r\n".repeat(before) + "\rb\r").getBytes(UTF_8)));
      assertThat(count.hasLoneReturnWithin(before)).isFalse();
      assertThat(count.hasLoneReturnWithin(before + 1)).isTrue();
    }
  }

  private void assertSplitsLikeHadoop(String delimiter, byte[] text, int hadoopBuffer)
      throws IOException {
    List<String> expected = hadoopLines(text, delimiter.getBytes(UTF_8), hadoopBuffer);
    Delimiter ours = Delimiter.of(delimiter, UTF_8);
    assertThat(lines(ours, text)).isEqualTo(expected);
    assertThat(ours.countLines(stream(text))).isEqualTo(expected.size());
  }

  private byte[] randomText(String alphabet, int longest) {
    byte[] text = new byte[random.nextInt(longest)];
    for (int i = 0; i < text.length; i++) {
      text[i] = (byte) alphabet.charAt(random.nextInt(alphabet.length()));
    }
    return text;
  }

  private InputStream stream(byte[] text) {
    int mostPerRead = random.nextBoolean() ? 1 + random.nextInt(20) : Integer.MAX_VALUE;
    return new MemorySource("a", text, mostPerRead).streamFrom(0);
  }

  private List<String> lines(Delimiter delimiter, byte[] text) throws IOException {
    List<String> lines = new ArrayList<>();
    for (Lines line = delimiter.split(stream(text)); line.next(); ) {
      lines.add(new String(line.readAllBytes(), ISO_8859_1));
    }
    return lines;
  }

  private static List<String> hadoopLines(byte[] text, byte[] delimiter, int buffer)
      throws IOException {
    List<String> lines = new ArrayList<>();
    try (LineReader reader = new LineReader(new ByteArrayInputStream(text), buffer, delimiter)) {
      for (Text line = new Text(); reader.readLine(line) > 0; ) {
        lines.add(new String(line.copyBytes(), ISO_8859_1));
      }
    }
    return lines;
  }
}
