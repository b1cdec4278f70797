package io.freshstats.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.settings.Identifiers;
import io.freshstats.support.Failures;
import io.freshstats.support.Json;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextTest {
  @ParameterizedTest
  @CsvSource({
    "0,0 B",
    "1023,1023 B",
    "1024,1.0 KB",
    "1048575,1.0 MB",
    "9223372036854775807,Long.MAX_VALUE"
  })
  void sizesAreReadable(long bytes, String text) {
    assertThat(Quantities.size(bytes)).isEqualTo(text);
  }

  @Test
  void anErrorIsAFactorOrElseADifference() {
    assertThat(Quantities.error(100, 1250)).isEqualTo("12.5x too small");
    assertThat(Quantities.error(1030, 1000)).isEqualTo("30 B too large");
    assertThat(Quantities.error(0, 2048)).isEqualTo("2.0 KB too small");
  }

  @Test
  void namesCannotSteerTheTerminalOrEndTheScript() throws IOException {
    assertThat(Terminal.visible("a\033[2J\nb$1")).isEqualTo("a\\u001b[2J\\u000ab$1");
    StringWriter embedded = new StringWriter();
    new Json().put("table", "</script><!--").writeForPage(embedded);
    assertThat(embedded.toString()).contains("script").doesNotContain("<");
  }

  @Test
  void namesIgnoreCaseAndTakeBackticks() {
    assertThat(Identifiers.split("`Sales`.ORDERS")).containsExactly("sales", "orders");
    assertThat(Identifiers.split("`a.b``c`")).containsExactly("a.b`c");
    assertThat(Stream.of("", "a.", ".a", "a..b", "`a", "a b").map(Identifiers::split))
        .allMatch(List::isEmpty);
  }

  @Test
  void passwordsAreTakenOutOfUrls() {
    assertThat(
            Failures.withoutPasswords(
                "no driver for jdbc:x://me:s3cret@host/db?Password=s3cret&a=1"))
        .isEqualTo("no driver for jdbc:x://me:***@host/db?Password=***&a=1");
  }
}
