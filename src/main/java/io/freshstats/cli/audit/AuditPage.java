package io.freshstats.cli.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.freshstats.cli.CommandException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The audit as one page. Its data is JSON, which the page's script only ever shows as text. */
final class AuditPage {
  private AuditPage() {}

  /** Fails before the audit rather than after it. */
  static void checkWritable(Path file) {
    Path directory = file.toAbsolutePath().getParent();
    boolean writable =
        Files.exists(file)
            ? Files.isWritable(file) && !Files.isDirectory(file)
            : directory != null && Files.isDirectory(directory) && Files.isWritable(directory);
    if (!writable) {
      throw new CommandException("cannot write " + file + "; give --html another file");
    }
  }

  static void write(AuditReport report, Path file) throws IOException {
    String template =
        Resources.toString(Resources.getResource(AuditPage.class, "audit.html"), UTF_8);
    Files.write(file, template.replace("@AUDIT@", report.toJson().forPage()).getBytes(UTF_8));
  }
}
