package io.freshstats.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.freshstats.support.Json;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The option {@code --html}, and the page that it writes. A page is one file that needs no network.
 */
final class Page {
  @Option(names = "--html", paramLabel = "FILE", description = "Also writes a page with charts.")
  @Nullable Path file;

  /**
   * Checks that the page can be written, so that a bad path fails before the work and not after.
   */
  void checkWritable() {
    if (file == null) {
      return;
    }
    Path directory = file.toAbsolutePath().getParent();
    boolean writable =
        Files.exists(file)
            ? Files.isWritable(file) && !Files.isDirectory(file)
            : directory != null && Files.isDirectory(directory) && Files.isWritable(directory);
    if (!writable) {
      throw new CommandException("cannot write " + file + "; give --html another file");
    }
  }

  /**
   * Writes the page, if one was asked for. The data is embedded as JSON, and the page's script
   * shows it only as text, so that a name or a query cannot inject markup.
   */
  void write(String template, Json data, Terminal terminal) throws IOException {
    if (file == null) {
      return;
    }
    String[] aroundData =
        resource(template)
            .replace("@STYLE@", resource("page.css"))
            .replace("@SCRIPT@", resource("page.js"))
            .split("@DATA@", 2);
    try (Writer out = Files.newBufferedWriter(file, UTF_8)) {
      out.write(aroundData[0]);
      data.writeForPage(out);
      out.write(aroundData[1]);
    }
    terminal.line("Wrote " + file);
  }

  private static String resource(String name) throws IOException {
    return Resources.toString(Resources.getResource(Page.class, name), UTF_8);
  }
}
