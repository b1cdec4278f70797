package io.freshstats.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds a JDK by version: the running one, those in {@code FRESHSTATS_JDKS}, installed ones. */
public final class Jdks {
  private static final Pattern VERSION = Pattern.compile("version \"(?:1\\.)?(\\d+)");
  private static final Map<Path, Integer> VERSIONS = new ConcurrentHashMap<>();

  private Jdks() {}

  /** The {@code java} command of a JDK whose version lies in the range. */
  public static Path java(int oldest, int newest) {
    Optional<Path> java =
        homes().stream()
            .map(home -> home.resolve("bin/java"))
            .filter(Files::isExecutable)
            .filter(
                each ->
                    VERSIONS.computeIfAbsent(each, Jdks::version) >= oldest
                        && VERSIONS.get(each) <= newest)
            .findFirst();
    String range = oldest == newest ? String.valueOf(oldest) : oldest + " to " + newest;
    return Needs.present(java, "a JDK " + range + ", installed or named in FRESHSTATS_JDKS");
  }

  private static List<Path> homes() {
    List<Path> homes = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"))));
    Stream.of(System.getenv().getOrDefault("FRESHSTATS_JDKS", "").split(":"))
        .filter(home -> !home.isEmpty())
        .forEach(home -> homes.add(Path.of(home)));
    homes.addAll(Directories.children(Path.of("/usr/lib/jvm")));
    Directories.children(Path.of("/Library/Java/JavaVirtualMachines"))
        .forEach(bundle -> homes.add(bundle.resolve("Contents/Home")));
    return homes;
  }

  /** Asks the JDK itself, because not every build has a {@code release} file. */
  private static int version(Path java) {
    try {
      Process process = new ProcessBuilder(java.toString(), "-version").start();
      Matcher matcher = VERSION.matcher(new String(process.getErrorStream().readAllBytes(), UTF_8));
      return matcher.find() ? Integer.parseInt(matcher.group(1)) : 0;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
