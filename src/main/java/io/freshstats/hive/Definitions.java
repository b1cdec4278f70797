package io.freshstats.hive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.freshstats.stats.StatsParameters;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.PrincipalType;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.SkewedInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.hive_metastoreConstants;
import org.jspecify.annotations.Nullable;

/**
 * A table's <em>definition</em>: all that a client can alter, other than statistics. That is its
 * columns, storage, owner and properties.
 *
 * <p>A definition is compared by digests. The digests leave out whatever changes by itself when a
 * client reads a table and sends it back, such as the time of the last DDL.
 */
public final class Definitions {
  /** The {@link #ownerType} of a table that a user owns, which is the default. */
  public static final int OWNED_BY_USER = PrincipalType.USER.getValue();

  private static final Table.@Nullable _Fields OWNER_TYPE = Table._Fields.findByName("ownerType");

  /** The fields that an alter replaces, besides the parameters. Hive 2.3 has no owner type. */
  private static final List<Table._Fields> ALTERED_FIELDS =
      Stream.of(
              "owner",
              "ownerType",
              "retention",
              "lastAccessTime",
              "tableType",
              "viewOriginalText",
              "viewExpandedText",
              "sd",
              "partitionKeys")
          .map(Table._Fields::findByName)
          .filter(Objects::nonNull)
          .collect(Collectors.toList());

  /**
   * Keys of statistics that we never write, and of clients' hints to the server about statistics.
   */
  private static final ImmutableSet<String> OTHER_STATISTICS =
      ImmutableSet.of(
          "numFilesErasureCoded",
          "numPartitions",
          "DO_NOT_UPDATE_STATS",
          "STATS_GENERATED",
          "STATS_GENERATED_VIA_STATS_TASK");

  private static final String LAZY_SERDE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
  private static final String SERIALIZATION_FORMAT = "serialization.format";

  /**
   * The SerDes whose columns Hive's client takes from the metastore. For any other SerDe, the
   * client asks the SerDe itself, and so may send back different columns.
   */
  private static final Pattern SERDE_WITH_STORED_COLUMNS =
      Pattern.compile("(LazySimple|LazyBinary|Columnar|ParquetHive)SerDe$|OrcSerde$");

  private Definitions() {}

  public static boolean isStatistic(String key) {
    return OTHER_STATISTICS.contains(key) || StatsParameters.isKey(key);
  }

  /** The owner's type, as Thrift's number. The digests omit it, because older clients drop it. */
  public static int ownerType(Table table) {
    Object type = OWNER_TYPE == null ? null : table.getFieldValue(OWNER_TYPE);
    return type == null ? OWNED_BY_USER : ((PrincipalType) type).getValue();
  }

  /** A digest of the whole definition. */
  public static long digest(Table table) {
    StorageDescriptor storage = storageOf(table);
    return digestOfPortableParts(table, text(table.getOwner()))
        + part("columns", columns(storage.getCols()))
        + part("retention", table.getRetention())
        + part("view", text(table.getViewOriginalText()) + text(table.getViewExpandedText()))
        + part("EXTERNAL", orEmpty(table.getParameters()).get("EXTERNAL"))
        + part("bucketing version", orEmpty(table.getParameters()).get("bucketing_version"))
        + part(
            "buckets",
            storage.getNumBuckets() + text(storage.getBucketCols()) + text(storage.getSortCols()))
        + part("compression", storage.isCompressed())
        + part("skew", storage.isStoredAsSubDirectories() + skew(storage.getSkewedInfo()))
        + part("SerDe name", serdeOf(storage).getName())
        + digestOfProperties("storage property ", storage.getParameters(), key -> true);
  }

  /**
   * A digest of the <em>portable</em> parts of the definition: those that Spark 3.3 and older keep.
   * These versions do not send back the table that they read, but one that they build anew.
   *
   * @param owner is used in place of the table's owner, because Spark fills in a missing one
   */
  public static long digestOfPortableParts(Table table, String owner) {
    StorageDescriptor storage = storageOf(table);
    SerDeInfo serde = serdeOf(storage);
    // Hive's client replaces this SerDe when it reads a table.
    String serdeClass =
        text(serde.getSerializationLib()).endsWith(".MetadataTypedColumnsetSerDe")
            ? LAZY_SERDE
            : text(serde.getSerializationLib());
    boolean hasStoredColumns = SERDE_WITH_STORED_COLUMNS.matcher(serdeClass).find();
    Map<String, String> serdeProperties = new HashMap<>(orEmpty(serde.getParameters()));
    serdeProperties.putIfAbsent(SERIALIZATION_FORMAT, "1");
    return part("name", HiveObjects.name(table) + " " + table.getCreateTime())
        + part("owner", owner)
        + part("type", table.getTableType())
        + part("last access", table.getLastAccessTime())
        + part("portable columns", hasStoredColumns ? columns(storage.getCols()) : "")
        + part("partition columns", columns(table.getPartitionKeys()))
        + part("location", location(storage))
        + part("formats", text(storage.getInputFormat()) + " " + text(storage.getOutputFormat()))
        + part(
            "portable buckets",
            storage.getNumBuckets() > 0
                ? storage.getNumBuckets() + text(storage.getBucketCols())
                : "")
        + part("SerDe", serdeClass)
        + digestOfProperties("SerDe property ", serdeProperties, key -> true)
        + digestOfProperties("property ", table.getParameters(), Definitions::isPortableProperty);
  }

  /**
   * Whether the non-portable parts are at their defaults, as in a table that Spark 3.3 has built.
   */
  public static boolean hasOnlyPortableParts(Table table) {
    StorageDescriptor storage = storageOf(table);
    return table.getRetention() == 0
        && !storage.isCompressed()
        && !storage.isStoredAsSubDirectories()
        && skew(storage.getSkewedInfo()).isEmpty()
        && storage.getParametersSize() == 0
        && (storage.getSortColsSize() == 0
            || storage.getSortCols().stream().allMatch(column -> column.getOrder() == 1));
  }

  /**
   * Whether a property belongs in the portable digest. Statistics and the DDL time do not. Nor do
   * {@code EXTERNAL}, which Spark 3.3 spells its own way, and the bucketing version, which Hive 3's
   * client adds.
   */
  private static boolean isPortableProperty(String key) {
    return !isStatistic(key)
        && !key.equals(hive_metastoreConstants.DDL_TIME)
        && !key.equals("EXTERNAL")
        && !key.equals("bucketing_version");
  }

  /** A digest of those properties whose keys pass a test. */
  public static long digestOfProperties(
      String kind, @Nullable Map<String, String> properties, Predicate<String> keys) {
    long sum = 0;
    for (Map.Entry<String, String> property : orEmpty(properties).entrySet()) {
      String key = property.getKey();
      if (keys.test(key)) {
        sum +=
            part(
                kind + key,
                key.equals(SERIALIZATION_FORMAT)
                    ? delimiter(text(property.getValue()))
                    : property.getValue());
      }
    }
    return sum;
  }

  /** Copies the definition from one table to another, which keeps its statistics and DDL time. */
  public static void copyDefinition(Table from, Table to) {
    Predicate<String> stays =
        key -> isStatistic(key) || key.equals(hive_metastoreConstants.DDL_TIME);
    Map<String, String> parameters = new HashMap<>(orEmpty(from.getParameters()));
    parameters.keySet().removeIf(stays);
    parameters.putAll(Maps.filterKeys(orEmpty(to.getParameters()), stays::test));
    copyAll(from, to);
    to.setParameters(parameters);
  }

  /** Gives a table the definition and all parameters of another. */
  public static void copyAll(Table from, Table to) {
    Table copy = from.deepCopy();
    ALTERED_FIELDS.forEach(field -> to.setFieldValue(field, copy.getFieldValue(field)));
    to.setParameters(copy.getParameters());
  }

  /**
   * Whether two copies have the same creation time and location, so that the statistics of one also
   * describe the other.
   */
  public static boolean describeSameFiles(Table one, Table other) {
    return one.getCreateTime() == other.getCreateTime()
        && location(storageOf(one)).equals(location(storageOf(other)));
  }

  /**
   * Digests one named part. Callers sum the results, so the order of properties does not matter.
   */
  private static long part(String name, @Nullable Object value) {
    return Hashing.farmHashFingerprint64()
        .hashBytes((name + "\0" + text(value)).getBytes(UTF_8))
        .asLong();
  }

  /**
   * Writes a delimiter such as a tab as its number, as Hive's client does when it reads a table.
   */
  private static String delimiter(String value) {
    return value.length() == 1 && value.charAt(0) < 10 ? Integer.toString(value.charAt(0)) : value;
  }

  /**
   * Prints the columns, with names and types in lower case and types without spaces. Spark parses
   * each type and prints it again, which can change case and spacing.
   */
  private static String columns(@Nullable List<FieldSchema> columns) {
    StringBuilder text = new StringBuilder();
    for (FieldSchema column : columns == null ? Collections.<FieldSchema>emptyList() : columns) {
      String nameAndType =
          column.getName() + ":" + CharMatcher.whitespace().removeFrom(text(column.getType()));
      text.append(nameAndType.toLowerCase(Locale.ROOT))
          .append('\0')
          .append(text(column.getComment()))
          .append('\0');
    }
    return text.toString();
  }

  private static String skew(@Nullable SkewedInfo skew) {
    if (skew == null) {
      return "";
    }
    Set<String> locations = new TreeSet<>();
    if (skew.isSetSkewedColValueLocationMaps()) {
      skew.getSkewedColValueLocationMaps()
          .forEach((values, location) -> locations.add(values + location));
    }
    return text(skew.getSkewedColNames())
        + text(skew.getSkewedColValues())
        + text(new ArrayList<>(locations));
  }

  /**
   * The location without repeated or outer slashes, since the metastore tidies those in an alter.
   */
  private static String location(StorageDescriptor storage) {
    CharMatcher slash = CharMatcher.is('/');
    return slash.trimAndCollapseFrom(text(storage.getLocation()), '/');
  }

  private static StorageDescriptor storageOf(Table table) {
    return table.isSetSd() ? table.getSd() : new StorageDescriptor();
  }

  private static SerDeInfo serdeOf(StorageDescriptor storage) {
    return storage.isSetSerdeInfo() ? storage.getSerdeInfo() : new SerDeInfo();
  }

  private static Map<String, String> orEmpty(@Nullable Map<String, String> properties) {
    return properties == null ? emptyMap() : properties;
  }

  /** Prints a value. Null and an empty list both give empty text, since clients send either. */
  private static String text(@Nullable Object value) {
    return value == null || emptyList().equals(value) ? "" : value.toString();
  }
}
