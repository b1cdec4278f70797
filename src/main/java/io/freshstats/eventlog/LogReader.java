package io.freshstats.eventlog;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.google.common.io.CountingInputStream;
import io.airlift.compress.MalformedInputException;
import io.freshstats.support.Failures;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Reads event logs as far as each one goes. Nothing that a file holds ends the reading of the
 * others: what cannot be read becomes a note in the {@link Omissions}.
 */
public final class LogReader {
  /** Each operator of a plan takes two levels. The limit keeps a plan within a thread's stack. */
  private static final int MAX_JSON_DEPTH = 1000;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_JSON_DEPTH)
                  .maxStringLength(LineReader.MAX_LINE_BYTES)
                  .build())
          .build();

  private static final Pattern FIRST_EVENT = Pattern.compile("\ufeff?\\s*\\{\\s*\"Event\"");
  private static final int BEGINNING_BYTES = 64;

  /** The events of Spark 3.3 to 4.3 that say nothing which the report needs. */
  private static final Pattern NEEDLESS_EVENT =
      Pattern.compile(
          "(?:org\\.apache\\.spark\\.scheduler\\.)?SparkListener(?:Task|SpeculativeTask|UnschedulableTask|StageSubmitted|StageExecutor|Executor|Node|Block|Unpersist|ResourceProfile|MiscellaneousProcess|LogStart)\\w*"
              + "|org\\.apache\\.spark\\.sql\\.(?:catalyst\\.catalog|streaming|connect|hive\\.thriftserver)\\..*"
              + "|.*\\.SparkListener(?:SQLAdaptiveSQLMetricUpdates|QueryExecutionStart)");

  private static final String SQL_EVENTS = "org.apache.spark.sql.execution.ui.";
  private static final int MAX_NAMED_EVENTS = 5;

  private final Omissions omissions;
  private final LongConsumer progress;
  private final Set<String> identities = new HashSet<>();
  private int applications;
  private long bytesRead;

  /** Takes a consumer that is often told how many bytes of the stored files have been read. */
  public LogReader(Omissions omissions, LongConsumer progress) {
    this.omissions = omissions;
    this.progress = progress;
  }

  /** The number of applications whose logs have been read. */
  public int applications() {
    return applications;
  }

  /** Reads a log, and hands each of its queries to the consumer. */
  public void read(EventLog log, Consumer<QueryRun> consumer) {
    long bytesBefore = bytesRead;
    new Reading(log, new Application(consumer)).run();
    bytesRead = bytesBefore + log.bytes();
  }

  /** The reading of one log. */
  private final class Reading {
    private final EventLog log;
    private final Application application;
    private final Set<String> unknownTypes = new TreeSet<>();
    private int events;
    private int unknownEvents;
    private int damagedLines;
    private boolean isIdentified;
    private boolean isCopy;
    private boolean isCutShort;

    Reading(EventLog log, Application application) {
      this.log = log;
      this.application = application;
    }

    void run() {
      for (FileStatus part : log.parts) {
        readFile(part.getPath());
        bytesRead += part.getLen();
        if (isCopy) {
          omissions.add(log.path, "skipped, because its application has been read already");
          return;
        }
      }
      if (events > 0) {
        applications++;
        application.finish();
        noteWhatWasLeftOut();
      }
    }

    private void readFile(Path file) {
      try (InputStream stored = log.fileSystem.open(file)) {
        CountingInputStream counted = new CountingInputStream(stored);
        LineReader lines = new LineReader(Compression.decompress(counted));
        String beginning = lines.beginning(BEGINNING_BYTES);
        if (!FIRST_EVENT.matcher(beginning).lookingAt()) {
          omissions.add(file, "skipped, because " + whyNoLog(beginning));
          return;
        }
        readLines(file, lines, counted);
      } catch (IOException
          | MalformedInputException
          | IllegalArgumentException
          | IllegalStateException
          | IndexOutOfBoundsException e) {
        // The decompressors throw all of these for damaged input.
        boolean endsEarly = e instanceof EOFException;
        omissions.add(
            file,
            endsEarly
                ? "it is cut short, and was read as far as it goes"
                : "it could not be read to its end (" + Failures.describe(e) + ")");
      }
    }

    private void readLines(Path file, LineReader lines, CountingInputStream stored)
        throws IOException {
      try {
        while (!isCopy && lines.next()) {
          readEvent(lines);
          progress.accept(bytesRead + stored.getCount());
          if (!isIdentified && application.identity().isPresent()) {
            isIdentified = true;
            isCopy = !identities.add(application.identity().get());
          }
        }
      } finally {
        if (lines.skippedLines() > 0) {
          omissions.add(
              file,
              "lines skipped for being over "
                  + (LineReader.MAX_LINE_BYTES >> 20)
                  + " MB long: "
                  + lines.skippedLines());
        }
      }
    }

    private void readEvent(LineReader line) {
      try (JsonParser json = line.parser(JSON)) {
        if (json.nextToken() == null) {
          return;
        }
        String type = "Event".equals(json.nextFieldName()) ? json.nextTextValue() : null;
        if (type == null) {
          throw new JsonParseException(json, "the line names no event");
        }
        events++;
        if (!application.accept(type.replace(SQL_EVENTS, ""), json)) {
          noteIfUnknown(type);
        }
      } catch (IOException damaged) {
        // The parser's message quotes the line, which may hold a secret.
        if (line.isUnterminated()) {
          isCutShort = true;
        } else {
          damagedLines++;
        }
      }
    }

    private void noteIfUnknown(String type) {
      if (!NEEDLESS_EVENT.matcher(type).matches()) {
        unknownEvents++;
        if (unknownTypes.size() < MAX_NAMED_EVENTS) {
          unknownTypes.add(Failures.oneLine(type));
        }
      }
    }

    private void noteWhatWasLeftOut() {
      if (isCutShort || !application.hasEnded()) {
        omissions.add(
            log.path,
            "it is cut short or its application is still running; it was read as far as it goes");
      }
      if (application.unfinishedQueries() > 0) {
        omissions.add(
            log.path,
            "queries without an end, whose times are left out: " + application.unfinishedQueries());
      }
      if (application.lacksTaskTotals()) {
        omissions.add(
            log.path,
            "its queries count with no task time and no bytes, because"
                + " spark.eventLog.includeTaskMetricsAccumulators was false");
      }
      if (damagedLines > 0) {
        omissions.add(log.path, "damaged lines skipped: " + damagedLines);
      }
      if (unknownEvents > 0) {
        omissions.add(
            log.path,
            "unknown events skipped: "
                + unknownEvents
                + ", such as "
                + String.join(", ", unknownTypes));
      }
    }
  }

  private static String whyNoLog(String beginning) {
    if (beginning.isEmpty()) {
      return "it is empty";
    }
    return beginning.startsWith("PK")
        ? "it is a zip archive; unpack it first"
        : "it is no Spark event log";
  }
}
