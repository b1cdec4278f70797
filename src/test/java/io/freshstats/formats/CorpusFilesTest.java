package io.freshstats.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Files from the formats' own projects, written by many implementations over many years. */
@Tag("corpus")
class CorpusFilesTest {
  @Test
  void everyFileGivesItsAnswer() throws IOException {
    Path corpus = Needs.corpus();
    Map<String, String> expected = new LinkedHashMap<>();
    Map<String, String> counted = new LinkedHashMap<>();
    List<String> rows = Files.readAllLines(corpus.resolve("expected.tsv"));
    for (String row : rows.subList(1, rows.size())) {
      String[] columns = row.split("\t", -1);
      expected.put(columns[0], columns[2]);
      counted.put(columns[0], count(corpus.resolve(columns[0])));
    }
    assertThat(counted).isNotEmpty().containsAllEntriesOf(expected);
  }

  private static String count(Path file) throws IOException {
    try {
      Format format = Tables.spark(file.getParent().getFileName().toString());
      Refusals.assertSummarizedAlike(format, MemorySource.of(file));
      return String.valueOf(format.countRows(MemorySource.of(file)));
    } catch (UncountableException e) {
      return "unknown";
    }
  }
}
