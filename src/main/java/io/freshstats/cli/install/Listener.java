package io.freshstats.cli.install;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import java.util.List;
import java.util.zip.ZipFile;

/** Our two listeners, by name: their classes cannot be loaded without a metastore's jars. */
public enum Listener {
  EVENT("io.freshstats.FreshStatsListener", "metastore.event.listeners"),
  PRE_EVENT("io.freshstats.FreshStatsPreListener", "metastore.pre.event.listeners");

  public final String className;

  /** From Hive 3 on, a value under this key overrides one under {@link #hiveKey}, in any file. */
  public final String metastoreKey;

  public final String hiveKey;

  Listener(String className, String metastoreKey) {
    this.className = className;
    this.metastoreKey = metastoreKey;
    this.hiveKey = "hive." + metastoreKey;
  }

  /** The class names in a property's value. */
  public static List<String> split(String value) {
    return Splitter.on(',').trimResults().omitEmptyStrings().splitToList(value);
  }

  /** Both spellings, the overriding one first. */
  List<String> keys() {
    return ImmutableList.of(metastoreKey, hiveKey);
  }

  /**
   * Whether this listener is in the list, at the right position. The pre-event listener must be
   * last, so that authorizers, which are pre-event listeners too, run before it.
   */
  public boolean isInPlace(List<String> classes) {
    int position = classes.indexOf(className);
    return position >= 0 && (this == EVENT || position == classes.size() - 1);
  }

  public boolean isIn(ZipFile jar) {
    return jar.getEntry(className.replace('.', '/') + ".class") != null;
  }
}
