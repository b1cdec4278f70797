package io.freshstats.spark.shim;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.QueryExecutionListener;

/**
 * Gives access to the settings of a session whose state Spark is still building.
 *
 * <p>An extension cannot ask such a session for its settings, because Spark would start to build
 * the state again. But just after the parser, Spark creates the session's query listeners, and
 * their constructors see those settings. So this class is listed as a listener for that moment.
 */
public final class NewSessionSettings implements QueryExecutionListener {
  private static final String LISTENERS = "spark.sql.queryExecutionListeners";
  private static final String NAME = NewSessionSettings.class.getName();

  /** What to do with the settings of the session that each thread is building. */
  private static final Map<Thread, Consumer<SQLConf>> REQUESTS = new HashMap<>();

  /**
   * Called by Spark. Serves this thread's request, and then declines to be a listener in the way
   * that Spark provides.
   */
  public NewSessionSettings(SparkConf application) {
    serve(application);
    throw new UnsupportedOperationException("FreshStats does not listen to queries");
  }

  /** Has the action run on the settings of the session whose parser this thread is building. */
  static synchronized void request(SparkConf application, Consumer<SQLConf> action) {
    try {
      Class.forName(NAME, false, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException e) {
      // Spark would fail to build the session if it were given a listener that it cannot load.
      throw new IllegalStateException("FreshStats is not on this thread's class path", e);
    }
    REQUESTS.put(Thread.currentThread(), action);
    String listeners = application.get(LISTENERS, "");
    if (!listeners.startsWith(NAME)) {
      application.set(LISTENERS, listeners.isEmpty() ? NAME : NAME + "," + listeners);
    }
  }

  private static synchronized void serve(SparkConf application) {
    Consumer<SQLConf> action = REQUESTS.remove(Thread.currentThread());
    if (REQUESTS.isEmpty()) {
      String others = application.get(LISTENERS, "").replaceFirst(Pattern.quote(NAME) + ",?", "");
      if (others.isEmpty()) {
        application.remove(LISTENERS);
      } else {
        application.set(LISTENERS, others);
      }
    }
    if (action != null) {
      action.accept(SQLConf.get());
    }
  }

  @Override
  public void onSuccess(String action, QueryExecution query, long nanos) {}

  @Override
  public void onFailure(String action, QueryExecution query, Exception failure) {}
}
