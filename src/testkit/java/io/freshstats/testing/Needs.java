package io.freshstats.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** What a test needs beyond a JDK and Maven. Without it the test is skipped, or in CI fails. */
public final class Needs {
  private Needs() {}

  public static <T> T present(Optional<T> found, String what) {
    return found.orElseThrow(
        () ->
            Boolean.getBoolean("freshstats.test.strict")
                ? new IllegalStateException("Missing " + what)
                : new TestAbortedException("Needs " + what));
  }

  /** The public test files, from {@code FRESHSTATS_CORPUS}. */
  public static Path corpus() {
    Path corpus = Path.of(System.getenv().getOrDefault("FRESHSTATS_CORPUS", "../shared/corpus"));
    return present(
        Optional.of(corpus.toAbsolutePath().normalize()).filter(Files::isDirectory),
        "the corpus in " + corpus + " or FRESHSTATS_CORPUS");
  }

  /** A program from the PATH, or from one of the places where packages put it. */
  public static Path program(String name, Path... otherDirectories) {
    Stream<Path> path = Stream.of(System.getenv("PATH").split(":")).map(Path::of);
    return present(
        Stream.concat(path, Stream.of(otherDirectories))
            .map(directory -> directory.resolve(name))
            .filter(Files::isExecutable)
            .findFirst(),
        "the program " + name);
  }
}
