package io.freshstats.support;

import com.google.common.base.Strings;
import com.google.common.cache.CacheBuilder;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A circuit breaker for each file system: it knows where several tables in a row have been late, so
 * that further ones need not each wait to find that out.
 *
 * <p>It covers only the deepest directory that holds all of those tables, since a mount that hangs
 * says nothing of the rest of its file system. Any answer from there closes it. Not thread-safe.
 */
public final class HangingFileSystems {
  /** One or two may just be tables that take long to list. */
  private static final int MIN_TABLES = 3;

  private static final int MAX_TABLES = 1000;
  private static final long FIRST_PAUSE_MILLIS = 1000;
  private static final Pattern FILE_SYSTEM = Pattern.compile("[^:/]*:(//[^/]*)?");

  private static final class Breaker {
    final Set<Object> lateTables = new HashSet<>();
    String directory = "";
    long silentSince;
    String lastAnswered = "";
    long answeredAt = Long.MIN_VALUE;
    long pauseMillis;
    long probeAt;

    boolean covers(String location) {
      return (location + "/").startsWith(directory);
    }

    boolean hangsAt(String location) {
      return lateTables.size() >= MIN_TABLES && covers(location);
    }
  }

  private final long maxPauseMillis;
  private final Map<String, Breaker> fileSystems =
      CacheBuilder.newBuilder().maximumSize(1000).<String, Breaker>build().asMap();

  /** The pause between two probes doubles from a second up to the given one. */
  public HangingFileSystems(long maxPauseMillis) {
    this.maxPauseMillis = Math.max(FIRST_PAUSE_MILLIS, maxPauseMillis);
  }

  /** The scheme and authority of a location. */
  public static String fileSystemOf(String location) {
    Matcher fileSystem = FILE_SYSTEM.matcher(location);
    return fileSystem.lookingAt() ? fileSystem.group() : "";
  }

  private Breaker at(String location) {
    return fileSystems.computeIfAbsent(fileSystemOf(location), name -> new Breaker());
  }

  /** Notes that a call has had an answer, which closes the breaker if it covers that location. */
  public void answered(String location, long now) {
    Breaker fileSystem = at(location);
    fileSystem.lastAnswered = location;
    fileSystem.answeredAt = now;
    if (!fileSystem.lateTables.isEmpty() && fileSystem.covers(location)) {
      fileSystem.lateTables.clear();
    }
  }

  /** Notes that a call of a table has had no answer since the given time. */
  public void wasLate(Object table, String location, long silentSince, long now) {
    Breaker fileSystem = at(location);
    String own = location.endsWith("/") ? location : location + "/";
    String common = Strings.commonPrefix(fileSystem.directory, own);
    fileSystem.directory = common.substring(0, common.lastIndexOf('/') + 1);
    // Tables that hang among others that answer are each on their own.
    boolean othersAnswer =
        fileSystem.answeredAt > fileSystem.silentSince
            && fileSystem.covers(fileSystem.lastAnswered);
    if (fileSystem.lateTables.isEmpty() || othersAnswer) {
      fileSystem.lateTables.clear();
      fileSystem.directory = own;
      fileSystem.silentSince = silentSince;
    }
    if (fileSystem.lateTables.size() < MIN_TABLES) {
      fileSystem.pauseMillis = FIRST_PAUSE_MILLIS;
      fileSystem.probeAt = now + FIRST_PAUSE_MILLIS;
    }
    if (fileSystem.lateTables.size() < MAX_TABLES) {
      fileSystem.lateTables.add(table);
    }
  }

  /** Whether calls to this location are expected to time out. */
  public boolean hangs(String location) {
    return at(location).hangsAt(location);
  }

  /**
   * Whether work may start there. Where a file system hangs, a probe now and then finds out if it
   * is back, and a table that has not been late yet gets the first chance.
   */
  public boolean admits(Object table, String location, long now) {
    Breaker fileSystem = at(location);
    if (!fileSystem.hangsAt(location)) {
      return true;
    }
    if (now
        < fileSystem.probeAt
            + (fileSystem.lateTables.contains(table) ? fileSystem.pauseMillis : 0)) {
      return false;
    }
    fileSystem.pauseMillis = Math.min(2 * fileSystem.pauseMillis, maxPauseMillis);
    fileSystem.probeAt = now + fileSystem.pauseMillis;
    return true;
  }
}
