package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import com.google.common.base.Strings;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A table's full name, in lower case as the metastore stores it. */
@AutoValue
public abstract class TableName {
  private static final String DEFAULT_CATALOG = "hive";

  /** Creates a name. Without a catalog, as on Hive 2.3, the name is in the default catalog. */
  public static TableName of(@Nullable String catalog, String database, String table) {
    return new AutoValue_TableName(
        Strings.isNullOrEmpty(catalog) ? DEFAULT_CATALOG : normalize(catalog),
        normalize(database),
        normalize(table));
  }

  private static String normalize(String name) {
    return name.trim().toLowerCase(Locale.ROOT);
  }

  public abstract String catalog();

  public abstract String database();

  public abstract String table();

  public boolean isIn(@Nullable String otherCatalog, String otherDatabase) {
    return equals(of(otherCatalog, otherDatabase, table()));
  }

  /** The database's name, after that of its catalog unless that is the default one. */
  public String qualifiedDatabase() {
    return (catalog().equals(DEFAULT_CATALOG) ? "" : catalog() + ".") + database();
  }

  @Override
  public final String toString() {
    return qualifiedDatabase() + "." + table();
  }
}
