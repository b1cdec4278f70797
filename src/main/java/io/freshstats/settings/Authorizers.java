package io.freshstats.settings;

import java.util.Arrays;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;

/** Tells which pre-event listeners may be authorizers that matter to us. */
public final class Authorizers {
  private static final String HIVES_OWN =
      "org.apache.hadoop.hive.metastore.TransactionalValidationListener";
  private static final String OURS = "io.freshstats.FreshStatsPreListener";
  private static final String HIVES_AUTHORIZER =
      "org.apache.hadoop.hive.ql.security.authorization.AuthorizationPreEventListener";
  private static final String PROVIDERS = "hive.security.metastore.authorization.manager";
  private static final Pattern STORAGE_BASED_PROVIDER =
      Pattern.compile(
          ".*\\.(StorageBasedAuthorizationProvider|MetaStoreAuthzAPIAuthorizerEmbedOnly)");

  private Authorizers() {}

  /**
   * Whether a pre-event listener of this class could refuse an alter to a user who may insert.
   * Hive's storage-based authorizer cannot, because it allows both to whoever may write the
   * directory.
   */
  public static boolean mayRefuseWriters(String className, Configuration configuration) {
    if (className.equals(HIVES_AUTHORIZER)) {
      String[] providers = configuration.getTrimmedStrings(PROVIDERS);
      return providers.length == 0
          || !Arrays.stream(providers)
              .allMatch(name -> STORAGE_BASED_PROVIDER.matcher(name).matches());
    }
    return !className.equals(HIVES_OWN) && !className.equals(OURS);
  }
}
