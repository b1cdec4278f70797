package io.freshstats.spark.shim;

import static java.util.Collections.emptyMap;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * Converts between a table's partition values and the metastore's names for them, such as {@code
 * dt=2024-01-01/h=3}.
 */
public final class PartitionNames {
  private final CatalogTable table;
  private final StructType schema;
  private final String[] keys;
  private final String zone;

  PartitionNames(CatalogTable table, String zone) {
    this.table = table;
    this.schema = table.partitionSchema();
    this.keys = schema.fieldNames();
    this.zone = zone;
  }

  public String of(Map<String, String> values) {
    return Arrays.stream(keys)
        .map(
            key ->
                ExternalCatalogUtils.getPartitionPathString(
                    key.toLowerCase(Locale.ROOT), values.get(key)))
        .collect(joining("/"));
  }

  /** Parses a partition's name. Keys are matched by position, so their case does not matter. */
  public Map<String, String> values(String name) {
    List<String> parts = Splitter.on('/').splitToList(name);
    Map<String, String> values = new HashMap<>();
    for (int i = 0; i < keys.length; i++) {
      values.put(
          keys[i],
          ExternalCatalogUtils.unescapePathName(
              parts.get(i).substring(parts.get(i).indexOf('=') + 1)));
    }
    return values;
  }

  public InternalRow row(String name) {
    return new CatalogTablePartition(
            Scala.map(values(name)), table.storage(), Scala.map(emptyMap()), 0, 0, Option.empty())
        .toRow(schema, zone);
  }
}
