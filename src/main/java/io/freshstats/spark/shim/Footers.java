package io.freshstats.spark.shim;

import static java.util.Collections.emptySet;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.schema.Type;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which columns Parquet or ORC files have. It runs on the executors, reads only footers,
 * and uses the libraries that Spark's own readers use.
 */
public final class Footers implements FlatMapFunction<Iterator<String[]>, String @Nullable []> {
  /** A large partition's files are shared among the tasks in chunks of this many. */
  private static final int FILES_PER_CHUNK = 100;

  private final boolean isParquet;
  private final SerializableConfiguration configuration;

  private Footers(boolean isParquet, Configuration configuration) {
    this.isParquet = isParquet;
    this.configuration = new SerializableConfiguration(configuration);
  }

  /**
   * Returns for each group of files the names of the columns that any of them has, in lower case. A
   * group's answer is empty if a file cannot be read, or does not name its columns.
   */
  public static List<Optional<Set<String>>> columnNames(
      SparkSession session, SparkTable table, List<List<Path>> groups) {
    Configuration hadoop =
        session.sessionState().newHadoopConfWithOptions(Scala.map(table.reader().storageOptions()));
    List<String[]> chunks = new ArrayList<>();
    List<Integer> groupOfChunk = new ArrayList<>();
    for (int group = 0; group < groups.size(); group++) {
      for (List<Path> chunk : Lists.partition(groups.get(group), FILES_PER_CHUNK)) {
        chunks.add(chunk.stream().map(Path::toString).toArray(String[]::new));
        groupOfChunk.add(group);
      }
    }
    JavaSparkContext context = JavaSparkContext.fromSparkContext(session.sparkContext());
    Iterator<Integer> owners = groupOfChunk.iterator();
    List<Optional<Set<String>>> answers =
        new ArrayList<>(Collections.nCopies(groups.size(), Optional.of(emptySet())));
    for (String[] names :
        context
            .parallelize(
                chunks, Ints.constrainToRange(chunks.size(), 1, context.defaultParallelism()))
            .mapPartitions(new Footers(table.reader().name.equals("parquet"), hadoop))
            .collect()) {
      int group = owners.next();
      answers.set(
          group,
          names == null
              ? Optional.empty()
              : answers
                  .get(group)
                  .map(known -> Sets.union(known, ImmutableSet.copyOf(names)).immutableCopy()));
    }
    return answers;
  }

  /** Takes and gives arrays, which each of Spark's serializers can carry. */
  @Override
  public Iterator<String @Nullable []> call(Iterator<String[]> chunks) {
    ParquetReadOptions schemaOnly =
        HadoopReadOptions.builder(configuration.value())
            .withMetadataFilter(ParquetMetadataConverter.SKIP_ROW_GROUPS)
            .build();
    List<String @Nullable []> answers = new ArrayList<>();
    chunks.forEachRemaining(files -> answers.add(namesInAny(files, schemaOnly)));
    return answers.iterator();
  }

  private String @Nullable [] namesInAny(String[] files, ParquetReadOptions schemaOnly) {
    Set<String> names = new HashSet<>();
    try {
      for (String file : files) {
        Path path = new Path(file);
        List<String> ofFile = isParquet ? parquetNames(path, schemaOnly) : orcNames(path);
        // Old versions of Hive wrote these names, and Spark then matches columns by position.
        if (!isParquet && ofFile.stream().allMatch(name -> name.startsWith("_col"))) {
          return null;
        }
        ofFile.forEach(name -> names.add(name.toLowerCase(Locale.ROOT)));
      }
    } catch (IOException | RuntimeException unreadable) {
      // The scan of this file will say what is wrong with it.
      return null;
    }
    return names.toArray(new String[0]);
  }

  private List<String> parquetNames(Path path, ParquetReadOptions schemaOnly) throws IOException {
    try (ParquetFileReader reader =
        ParquetFileReader.open(HadoopInputFile.fromPath(path, configuration.value()), schemaOnly)) {
      return Lists.transform(reader.getFileMetaData().getSchema().getFields(), Type::getName);
    }
  }

  private List<String> orcNames(Path path) throws IOException {
    try (Reader reader = OrcFile.createReader(path, OrcFile.readerOptions(configuration.value()))) {
      return reader.getSchema().getFieldNames();
    }
  }
}
