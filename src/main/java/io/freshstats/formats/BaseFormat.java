package io.freshstats.formats;

import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.Optional;

/** What all formats share: empty files are not read, and a failed read is never blamed on bytes. */
public abstract class BaseFormat implements Format {
  @Override
  public final long countRows(Source file) throws IOException {
    return readWatched(file, /* withSize= */ false).rows();
  }

  @Override
  public final FileSummary summarize(Source file) throws IOException {
    return readWatched(file, /* withSize= */ true);
  }

  private FileSummary readWatched(Source file, boolean withSize) throws IOException {
    if (file.length() == 0) {
      return new FileSummary(countEmptyFile(file.name()), Optional.of(DecodedSize.ZERO));
    }
    WatchedSource watched = new WatchedSource(file);
    FileSummary summary;
    try {
      summary = read(watched, withSize);
    } catch (IOException | RuntimeException e) {
      watched.rethrowFailure();
      throw e;
    }
    watched.rethrowFailure();
    return summary;
  }

  /** Counts a file of at least one byte. {@code withSize} changes neither count nor refusal. */
  protected abstract FileSummary read(Source file, boolean withSize) throws IOException;

  protected long countEmptyFile(String name) throws UncountableException {
    return 0;
  }

  @Override
  public final String toString() {
    return signature();
  }
}
