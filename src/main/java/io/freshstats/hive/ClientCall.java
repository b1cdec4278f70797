package io.freshstats.hive;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Optional;
import org.apache.hadoop.hive.metastore.Deadline;
import org.jspecify.annotations.Nullable;

/**
 * The Thrift call that this thread is serving. Events do not say which call fired them, so this is
 * read from the timer that the handler starts for each.
 */
public final class ClientCall {
  private static final Optional<Field> TIMERS = field("DEADLINE_THREAD_LOCAL");
  private static final Optional<Field> METHOD = field("method");

  private static final Optional<Field> START = field("startTime");

  /** The start time of the last call on this thread that has waited for statistics. */
  private static final ThreadLocal<Object> LAST_WAITED = new ThreadLocal<>();

  private ClientCall() {}

  /**
   * Returns true the first time that it is asked in a call. Only then may the call wait for
   * statistics, so a call that fires several events, such as a truncate, waits once.
   */
  public static boolean claimWait() {
    Object call = ofTimer(METHOD).flatMap(running -> ofTimer(START)).orElseGet(Object::new);
    boolean isFirst = !call.equals(LAST_WAITED.get());
    LAST_WAITED.set(call);
    return isFirst;
  }

  /** Whether the table of a read event goes to the client. Calls for partitions fire one too. */
  public static boolean returnsTable() {
    return ofTimer(METHOD)
        .map(method -> method.equals("get_table") || method.equals("get_table_req"))
        .orElse(true);
  }

  /** A field of this thread's timer, if the thread has a timer and the field is set. */
  private static Optional<Object> ofTimer(Optional<Field> field) {
    return read(TIMERS, null)
        .map(timers -> ((ThreadLocal<?>) timers).get())
        .flatMap(timer -> read(field, timer));
  }

  private static Optional<Object> read(Optional<Field> field, @Nullable Object owner) {
    try {
      return field.isPresent() ? Optional.ofNullable(field.get().get(owner)) : Optional.empty();
    } catch (IllegalAccessException e) {
      throw new LinkageError("Could not read " + field, e);
    }
  }

  private static Optional<Field> field(String name) {
    Optional<Field> field =
        Arrays.stream(Deadline.class.getDeclaredFields())
            .filter(it -> it.getName().equals(name))
            .findAny();
    field.ifPresent(it -> it.setAccessible(true));
    return field;
  }
}
