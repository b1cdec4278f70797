package io.freshstats.support;

import java.io.IOException;
import java.util.Objects;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** The release, from the jar's manifest. */
public final class Version {
  private Version() {}

  public static String get() {
    return Objects.toString(Version.class.getPackage().getImplementationVersion(), "(unpackaged)");
  }

  /** The release that a FreshStats jar names in its manifest, or "unknown" if it names none. */
  public static String of(JarFile jar) throws IOException {
    Manifest manifest = jar.getManifest();
    String version =
        manifest == null ? null : manifest.getMainAttributes().getValue("Implementation-Version");
    return version == null ? "unknown" : version;
  }
}
