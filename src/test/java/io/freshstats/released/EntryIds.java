package io.freshstats.released;

import io.freshstats.spark.shim.Format1Ids;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Fingerprint;
import io.freshstats.stats.Measurement;
import java.net.URI;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.collection.Seq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Map$;

/**
 * Prints the ids of fixed tables in both formats of the store. It needs all of Spark's jars, but no
 * session.
 */
public final class EntryIds {
  /** Of the two files whose names, lengths and times {@link ReleasedIT} fixes. */
  private static final Measurement FILES =
      Fingerprint.parse("1:e6fc1c0229db34e1:0:50:2:5:0").orElseThrow().measurement();

  private static final String HIVE = "org.apache.hadoop.hive.";
  private static final String LOCATION = "hdfs://lake/sales/orders";

  enum Kind {
    HIVE_TEXT(
        "hive",
        "org.apache.hadoop.mapred.TextInputFormat",
        HIVE + "serde2.lazy.LazySimpleSerDe",
        map("field.delim", ",")),
    HIVE_PARQUET(
        "hive",
        HIVE + "ql.io.parquet.MapredParquetInputFormat",
        HIVE + "ql.io.parquet.serde.ParquetHiveSerDe",
        map("serialization.format", "1")),
    USING_CSV(
        "csv",
        "org.apache.hadoop.mapred.SequenceFileInputFormat",
        HIVE + "serde2.lazy.LazySimpleSerDe",
        map("header", "true"));

    private final String provider;

    @SuppressWarnings("ImmutableEnumChecker") // A case class of immutable values.
    private final CatalogStorageFormat storage;

    Kind(String provider, String inputFormat, String serde, Map<String, String> options) {
      this.provider = provider;
      this.storage =
          new CatalogStorageFormat(
              Option.apply(URI.create(LOCATION)),
              Option.apply(inputFormat),
              Option.empty(),
              Option.apply(serde),
              false,
              options);
    }
  }

  private EntryIds() {}

  public static void main(String[] args) {
    for (Kind kind : Kind.values()) {
      ScanPartition whole = new SparkTable(table(kind, false)).whole();
      ScanPartition partition =
          new SparkTable(table(kind, true))
              .partition(new Path(LOCATION, "p=1"), InternalRow.empty());
      System.out.println(
          kind
              + " table "
              + new Format1Ids(new SparkTable(table(kind, false))).of(whole.listed(FILES)).get(0));
      System.out.println(
          kind
              + " partition "
              + new Format1Ids(new SparkTable(table(kind, true)))
                  .of(partition.listed(FILES))
                  .get(0));
      System.out.println(kind + " entry " + partition.listed(FILES).entryId());
      System.out.println(
          kind + " column " + new SparkTable(table(kind, true)).dataColumns().get(2).id());
    }
  }

  private static CatalogTable table(Kind kind, boolean partitioned) {
    StructType data =
        new StructType()
            .add("Id", DataTypes.LongType)
            .add("name", DataTypes.StringType)
            .add("price", DataTypes.createDecimalType(9, 2));
    return new CatalogTable(
        new TableIdentifier("orders", Option.apply("sales")),
        CatalogTableType.EXTERNAL(),
        kind.storage,
        partitioned ? data.add("p", DataTypes.StringType) : data,
        Option.apply(kind.provider),
        partitioned ? seq("p") : seq(),
        /* bucketSpec= */ Option.empty(),
        /* owner= */ "etl",
        /* createTime= */ 1_700_000_000_000L,
        /* lastAccessTime= */ 0,
        /* createVersion= */ "3.5.0",
        kind == Kind.HIVE_TEXT ? map("skip.header.line.count", "1") : map("team", "sales"),
        /* stats= */ Option.empty(),
        /* viewText= */ Option.empty(),
        /* comment= */ Option.empty(),
        /* unsupportedFeatures= */ seq(),
        /* tracksPartitionsInCatalog= */ partitioned,
        /* schemaPreservesCase= */ true,
        /* ignoredProperties= */ Map$.MODULE$.empty(),
        /* viewOriginalText= */ Option.empty());
  }

  private static Seq<String> seq(String... values) {
    return JavaConverters.asScalaBuffer(List.of(values));
  }

  private static Map<String, String> map(String key, String value) {
    return Map$.MODULE$.<String, String>empty().$plus(new Tuple2<>(key, value));
  }
}
