package io.freshstats.alter;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.freshstats.hive.Definitions;
import io.freshstats.hive.HiveObjects;
import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.hive_metastoreConstants;

/**
 * A record of what a client has read, which travels with its copy of a table. When the copy comes
 * back in an alter, the stamp shows what the client has changed. It is never stored.
 *
 * <p>Format 1 is {@code 1:DEFINITION:PORTABLE:SPARK:HIVE:OWNER:CHECK} in hexadecimal. The fields
 * are digests of the {@linkplain Definitions definition}, of its portable parts, of Spark's
 * statistics and of the other statistics. {@code OWNER} is the type of the owner, and the last is a
 * checksum over those and the table's identity.
 */
public final class Stamp {
  /** Why a client sent an alter. */
  enum Purpose {
    /** To change the definition or to restore an old copy, or for a reason that nothing shows. */
    ALTER,
    /** A write-back from Spark: after a write, from its ANALYZE, or from our job. */
    SPARK_WRITE_BACK,
    /** A write-back of Hive's statistics, as Trino sends one. */
    OTHER_WRITE_BACK
  }

  private static final Pattern FORMAT_1 =
      Pattern.compile("1:D:D:D:D:D:D".replace("D", "([0-9a-f]{1,16})"));

  private final long definition;
  private final long portableParts;
  private final long sparkStatistics;
  private final long hiveStatistics;
  private final long ownerType;

  private Stamp(
      long definition,
      long portableParts,
      long sparkStatistics,
      long hiveStatistics,
      long ownerType) {
    this.definition = definition;
    this.portableParts = portableParts;
    this.sparkStatistics = sparkStatistics;
    this.hiveStatistics = hiveStatistics;
    this.ownerType = ownerType;
  }

  private static Stamp of(Table table) {
    Map<String, String> parameters = table.getParameters();
    return new Stamp(
        Definitions.digest(table),
        Definitions.digestOfPortableParts(table, Strings.nullToEmpty(table.getOwner())),
        Definitions.digestOfProperties("", parameters, StatsParameters::isWrittenBySpark),
        Definitions.digestOfProperties(
            "",
            parameters,
            key -> Definitions.isStatistic(key) && !StatsParameters.isWrittenBySpark(key)),
        Definitions.ownerType(table));
  }

  /** Stamps a copy that is on its way to a client. Nothing may change the copy afterwards. */
  public static void putOn(Table table) {
    removeFrom(table);
    Stamp stamp = of(table);
    table.putToParameters(StatsParameters.STAMP, stamp.format(table));
  }

  /**
   * Removes a table's stamp, and returns it. A stamp that is damaged, of another table or in a
   * later format counts as absent.
   */
  static Optional<Stamp> takeFrom(Table table) {
    String text = removeFrom(table);
    Matcher fields = FORMAT_1.matcher(text);
    if (!fields.matches()) {
      return Optional.empty();
    }
    IntToLongFunction field = number -> Long.parseUnsignedLong(fields.group(number), 16);
    Stamp stamp =
        new Stamp(
            field.applyAsLong(1),
            field.applyAsLong(2),
            field.applyAsLong(3),
            field.applyAsLong(4),
            field.applyAsLong(5));
    return stamp.format(table).equals(text) ? Optional.of(stamp) : Optional.empty();
  }

  /** Removes a table's stamp, and returns its text, which is empty if the table had none. */
  public static String removeFrom(Table table) {
    return table.isSetParameters()
        ? Strings.nullToEmpty(table.getParameters().remove(StatsParameters.STAMP))
        : "";
  }

  /** The text of this stamp, with a checksum that ties it to the table. */
  private String format(Table table) {
    long check =
        Digest.of(
            HiveObjects.name(table).toString(),
            table.getCreateTime(),
            definition,
            portableParts,
            sparkStatistics,
            hiveStatistics,
            ownerType);
    return LongStream.of(
            1, definition, portableParts, sparkStatistics, hiveStatistics, ownerType, check)
        .mapToObj(Long::toHexString)
        .collect(joining(":"));
  }

  /** Compares the table of an alter, from which this stamp was taken, with what the client read. */
  Purpose purposeOf(Table sent) {
    Stamp now = of(sent);
    boolean changedSparks = now.sparkStatistics != sparkStatistics;
    boolean changedHives = now.hiveStatistics != hiveStatistics;
    // A client that does not know owner types sends the default, which is thus no sign of a change.
    if (now.ownerType != ownerType && now.ownerType != Definitions.OWNED_BY_USER) {
      return Purpose.ALTER;
    }
    if (now.definition != definition) {
      return changedSparks && !changedHives && isRebuiltByOldSpark(sent, now)
          ? Purpose.SPARK_WRITE_BACK
          : Purpose.ALTER;
    }
    if (changedSparks || cameWithoutDdlTime(sent)) {
      return Purpose.SPARK_WRITE_BACK;
    }
    // A copy that is wholly unchanged, DDL time and all, is sent to roll the table back.
    return changedHives ? Purpose.OTHER_WRITE_BACK : Purpose.ALTER;
  }

  /** Whether the client's copy had the same statistics of Spark's as the given ones. */
  boolean hadSparkStatistics(StatsParameters statistics) {
    return Definitions.digestOfProperties("", statistics.asMap(), StatsParameters::isWrittenBySpark)
        == sparkStatistics;
  }

  /** Whether a table still has the definition that the client read. */
  boolean hasDefinitionOf(Table table) {
    return Definitions.digest(table) == definition;
  }

  /** Whether the definition differs only by what Spark 3.3 and older lose or fill in. */
  private boolean isRebuiltByOldSpark(Table sent, Stamp now) {
    return Definitions.hasOnlyPortableParts(sent)
        && (now.portableParts == portableParts
            || Definitions.digestOfPortableParts(sent, "") == portableParts);
  }

  /**
   * Whether the client left the DDL time out, as the Hive client inside Spark always does. Spark
   * also writes back copies that it has not changed at all, and only this tells them from a
   * rollback.
   *
   * <p>The metastore has filled in the time by now, and its value can equal the old one within a
   * second. But the metastore uses its own constant as the key, whereas a key that came over the
   * wire is another object.
   */
  @SuppressWarnings("ReferenceEquality")
  private static boolean cameWithoutDdlTime(Table sent) {
    return sent.getParameters().keySet().stream()
        .anyMatch(key -> key == hive_metastoreConstants.DDL_TIME);
  }
}
