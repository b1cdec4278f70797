package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Reflection.construct;
import static io.freshstats.spark.shim.Reflection.copy;
import static io.freshstats.spark.shim.Scala.seq;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.Collections.singletonMap;

import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.execution.datasources.PartitionPath;
import org.apache.spark.sql.execution.datasources.PartitionSpec;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * Rebuilds a table's relation so that it reads only chosen inputs. The copy has one partition
 * column, which holds the number of the input that a row came from.
 *
 * <p>A filter on partition values could not choose files. It would also be inexact, because two
 * partitions can spell one value differently.
 */
public final class NumberedRelations {
  private NumberedRelations() {}

  public static LogicalPlan of(
      LogicalPlan relation, List<ScanInput> inputs, Attribute number, SparkSession session) {
    return relation instanceof HiveTableRelation
        ? ofSerdeTable((HiveTableRelation) relation, inputs, number)
        : ofFileTable((LogicalRelation) relation, inputs, number, session);
  }

  /** A SerDe scan reads locations, so each chosen file becomes a partition of its own. */
  private static LogicalPlan ofSerdeTable(
      HiveTableRelation table, List<ScanInput> inputs, Attribute number) {
    List<CatalogTablePartition> partitions = new ArrayList<>();
    for (int i = 0; i < inputs.size(); i++) {
      CatalogStorageFormat storage =
          inputs
              .get(i)
              .partition()
              .inCatalog()
              .map(CatalogTablePartition::storage)
              .orElse(table.tableMeta().storage());
      for (Path path : inputs.get(i).paths()) {
        partitions.add(
            new CatalogTablePartition(
                Scala.map(singletonMap(number.name(), Integer.toString(i))),
                copy(
                    CatalogStorageFormat.class,
                    storage,
                    singletonMap("locationUri", Option.apply(path.toUri()))),
                Scala.map(emptyMap()),
                0,
                0,
                Option.empty()));
      }
    }
    StructType schema = table.tableMeta().dataSchema().add(number.name(), number.dataType());
    Object keys = seq(singletonList(number.name()));
    CatalogTable metadata =
        copy(
            CatalogTable.class,
            table.tableMeta(),
            ImmutableMap.of("schema", schema, "partitionColumnNames", keys));
    return copy(
        HiveTableRelation.class,
        table,
        ImmutableMap.of(
            "tableMeta", metadata,
            "partitionCols", seq(singletonList(number)),
            "prunedPartitions", Option.apply(seq(partitions))));
  }

  /** The copy has neither buckets nor a catalog table. */
  private static LogicalPlan ofFileTable(
      LogicalRelation table, List<ScanInput> inputs, Attribute number, SparkSession session) {
    HadoopFsRelation all = (HadoopFsRelation) table.relation();
    List<String> keys = Arrays.asList(all.partitionSchema().fieldNames());
    List<Attribute> output = SparkShim.output(table);
    output.removeIf(attribute -> keys.contains(attribute.name()));
    output.add(number);
    StructType schema = new StructType().add(number.name(), number.dataType());
    HadoopFsRelation files =
        copy(
            HadoopFsRelation.class,
            all,
            ImmutableMap.of(
                "location", index(session, schema, inputs),
                "partitionSchema", schema,
                "bucketSpec", Option.empty()));
    return copy(
        LogicalRelation.class,
        table,
        ImmutableMap.of("relation", files, "output", seq(output), "catalogTable", Option.empty()));
  }

  /** Lists the inputs now, bypassing Spark's cache of listings. */
  private static InMemoryFileIndex index(
      SparkSession session, StructType schema, List<ScanInput> inputs) {
    Configuration hadoop = session.sessionState().newHadoopConf();
    List<PartitionPath> partitions = new ArrayList<>();
    List<Path> roots = new ArrayList<>();
    try {
      for (ScanInput input : inputs) {
        Path directory = input.partition().path();
        directory = directory.getFileSystem(hadoop).makeQualified(directory);
        partitions.add(
            new PartitionPath(new GenericInternalRow(new Object[] {partitions.size()}), directory));
        if (input.isWholePartition()) {
          roots.add(directory);
        }
        for (Path file : input.files()) {
          // Spark gives a file to the partition whose path is exactly the file's parent.
          roots.add(new Path(directory + "/" + file.getName()));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return construct(
        InMemoryFileIndex.class,
        session,
        seq(roots),
        Scala.map(emptyMap()),
        Option.apply(schema),
        NoopCache$.MODULE$,
        Option.apply(construct(PartitionSpec.class, schema, seq(partitions))),
        Option.empty());
  }
}
