package io.freshstats.testing;

import java.nio.file.Path;

/** The metastores that the one jar must load on, with the JDKs that each runs on. */
public enum HiveVersion {
  V2_3("2.3.10", 8, 21),
  V3_1("3.1.3", 8, 21),
  V4_0("4.0.1", 8, 21),
  V4_1("4.1.0", 17, 21),
  V4_2("4.2.0", 21, 99);

  private final String release;
  private final int oldestJdk;
  private final int newestJdk;

  HiveVersion(String release, int oldestJdk, int newestJdk) {
    this.release = release;
    this.oldestJdk = oldestJdk;
    this.newestJdk = newestJdk;
  }

  public boolean isAtLeast(HiveVersion other) {
    return compareTo(other) >= 0;
  }

  public String classpath() {
    return Runtimes.classpath("metastore-" + release);
  }

  Path java() {
    return Jdks.java(oldestJdk, newestJdk);
  }

  @Override
  public String toString() {
    return release;
  }
}
