package io.freshstats.support;

import com.google.common.collect.Iterables;
import dev.failsafe.FailsafeException;
import java.sql.SQLException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;

/** Turns what was thrown into something to show. */
public final class Failures {
  private static final int MAX_TEXT_LENGTH = 600;

  private Failures() {}

  /** The failure itself, without the wrappers that futures and retries put around it. */
  public static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    boolean wrapper =
        failure instanceof CompletionException
            || failure instanceof ExecutionException
            || failure instanceof FailsafeException;
    return wrapper && cause != null ? unwrap(cause) : failure;
  }

  public static String describe(Throwable failure) {
    Throwable real = unwrap(failure);
    String message = real.getMessage();
    return oneLine(real.getClass().getSimpleName() + (message == null ? "" : ": " + message));
  }

  /** Tests an SQL failure and all that is chained to it: a failed batch hides the real failure. */
  public static boolean anyInChain(Throwable failure, Predicate<SQLException> test) {
    return failure instanceof SQLException
        && Iterables.any(Iterables.filter((SQLException) failure, SQLException.class), test::test);
  }

  /** The text without what a JDBC URL in it may hold of secrets. */
  public static String withoutPasswords(String text) {
    return text.replaceAll("(?i)((?:password\\d?|pwd|secret|token)=)[^&;\\s]*", "$1***")
        .replaceAll("(//[^/:@\\s]+:)[^@\\s]*@", "$1***@");
  }

  /** Text of bounded length in which a name or path of a user's cannot forge a log line. */
  public static String oneLine(String text) {
    String line = text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]+", " ");
    return line.length() <= MAX_TEXT_LENGTH ? line : line.substring(0, MAX_TEXT_LENGTH) + "...";
  }
}
