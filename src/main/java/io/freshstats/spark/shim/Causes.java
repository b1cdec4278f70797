package io.freshstats.spark.shim;

import com.google.common.base.Throwables;
import io.freshstats.columns.store.StoreException;
import io.freshstats.settings.SettingException;
import io.freshstats.support.Failures;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.SparkException;

/** Says in one line why work on Spark failed. */
public final class Causes {
  private static final int MAX_DEPTH = 20;

  /** Spark 3.5 has no error class for a cancelled job, only the start of this message. */
  private static final Pattern CANCELLED_JOB =
      Pattern.compile("(\\[SPARK_JOB_CANCELLED\\] )?Job \\d+ cancelled");

  private Causes() {}

  /** Whether the work failed because its thread was interrupted, or its Spark job was cancelled. */
  public static boolean isCancellation(Throwable failure) {
    for (Throwable cause : Throwables.getCausalChain(failure)) {
      boolean isCancelledJob =
          cause instanceof SparkException
              && CANCELLED_JOB.matcher(String.valueOf(cause.getMessage())).lookingAt();
      if (isCancelledJob || cause instanceof InterruptedException) {
        return true;
      }
    }
    return Thread.currentThread().isInterrupted();
  }

  /**
   * Returns our own exceptions' messages as they are. Spark buries the reason under wrappers and
   * pasted stack traces, so for other failures the first useful message and the root cause are
   * used.
   */
  public static String describe(Throwable thrown) {
    Throwable failure = Failures.unwrap(thrown);
    if (failure instanceof StoreException
        || failure instanceof SettingException
        || failure instanceof IllegalStateException) {
      return String.valueOf(failure.getMessage());
    }
    Set<String> lines = new LinkedHashSet<>();
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_DEPTH; depth++, cause = cause.getCause()) {
      String message = Objects.toString(cause.getMessage(), "").replaceFirst("(?s)\\n.*", "");
      boolean isEnd = cause.getCause() == null;
      if (isEnd || (lines.isEmpty() && !message.startsWith("Job aborted"))) {
        lines.add(cause.getClass().getSimpleName() + ": " + message);
      }
    }
    return String.join("; caused by ", lines);
  }
}
