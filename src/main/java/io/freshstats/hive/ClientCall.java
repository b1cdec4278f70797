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

  private ClientCall() {}

  /** Whether the table of a read event goes to the client. Calls for partitions fire one too. */
  public static boolean returnsTable() {
    return read(TIMERS, null)
        .map(timers -> ((ThreadLocal<?>) timers).get())
        .flatMap(timer -> read(METHOD, timer))
        .map(method -> method.equals("get_table") || method.equals("get_table_req"))
        .orElse(true);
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
