package io.freshstats;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What each package may depend on, of ours and of others' libraries. */
class ArchitectureTest {
  /** Each package, and those that it uses. The listener's own package is "listener". */
  private static final String DEPENDENCIES =
      """
      support:
      stats:
      settings: stats
      jdbc:
      hive: stats support
      catalog: jdbc stats support
      formats.io: stats
      formats.core: formats.io stats
      formats.codec: formats.io stats
      formats.parquet: formats.codec formats.core formats.io stats
      formats.orc: formats.codec formats.core formats.io stats
      formats.text: formats.codec formats.core formats.io stats
      formats: formats.codec formats.core formats.io formats.orc formats.parquet formats.text stats
      files: formats formats.core formats.io settings stats support
      metrics: catalog stats support
      refresh: catalog files metrics settings stats support
      schedule: metrics refresh settings stats support
      alter: catalog hive jdbc metrics settings stats support
      listener: alter catalog files hive metrics refresh schedule settings stats support
      eventlog: settings support
      report: eventlog support
      cli: catalog cli.install columns.store eventlog files hive jdbc refresh report settings stats support
      cli.install: settings support
      columns: stats
      columns.store: columns jdbc stats support
      spark.shim: columns columns.store files settings stats support
      spark.joins: spark.shim stats
      spark.optimizer: columns columns.store files spark.joins spark.shim stats support
      spark.standin:
      spark.analyze: columns columns.store files settings spark.shim spark.standin stats support
      spark: spark.analyze spark.joins spark.optimizer spark.shim
      """;

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("guest-classes"))
          .importPackages("io.freshstats");

  private static String packageOf(JavaClass type) {
    return type.getPackageName()
        .replaceFirst("^io\\.freshstats$", "listener")
        .replace("io.freshstats.", "");
  }

  private static Set<String> usersOf(String packagePrefix) {
    return PRODUCT.stream()
        .filter(
            type ->
                type.getDirectDependenciesFromSelf().stream()
                    .anyMatch(use -> use.getTargetClass().getName().startsWith(packagePrefix)))
        .map(ArchitectureTest::packageOf)
        .collect(toSet());
  }

  @Test
  void eachPackageUsesTheListedOnesAndNoOthers() {
    Map<String, Set<String>> listed = new TreeMap<>();
    DEPENDENCIES
        .lines()
        .map(line -> List.of(line.split(":? |:", -1)))
        .forEach(
            words ->
                listed.put(
                    words.get(0),
                    words.stream().skip(1).filter(word -> !word.isEmpty()).collect(toSet())));
    Map<String, Set<String>> actual = new TreeMap<>();
    for (JavaClass type : PRODUCT) {
      Set<String> used = actual.computeIfAbsent(packageOf(type), key -> new TreeSet<>());
      type.getDirectDependenciesFromSelf().stream()
          .map(use -> use.getTargetClass().getBaseComponentType())
          .filter(target -> target.getPackageName().startsWith("io.freshstats"))
          .map(ArchitectureTest::packageOf)
          .filter(name -> !name.equals(packageOf(type)))
          .forEach(used::add);
    }

    assertThat(actual).containsExactlyInAnyOrderEntriesOf(listed);
  }

  @Test
  void noClassOfScheduleOrRefreshIsInACycle() {
    SliceAssignment byFile =
        new SliceAssignment() {
          @Override
          public SliceIdentifier getIdentifierOf(JavaClass type) {
            return Set.of("schedule", "refresh").contains(packageOf(type))
                ? SliceIdentifier.of(
                    type.getName().replace("AutoValue_", "").replaceFirst("\\$.*", ""))
                : SliceIdentifier.ignore();
          }

          @Override
          public String getDescription() {
            return "source files";
          }
        };

    SlicesRuleDefinition.slices().assignedFrom(byFile).should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void theMetastoreNeedsNoSparkAndSparkNoMetastore() {
    assertThat(usersOf("org.apache.spark."))
        .containsOnly(
            "spark",
            "spark.analyze",
            "spark.joins",
            "spark.optimizer",
            "spark.shim",
            "spark.standin");
    assertThat(usersOf("org.apache.hadoop.hive."))
        .containsOnly("listener", "alter", "catalog", "hive");
    assertThat(usersOf("org.apache.hadoop."))
        .doesNotContain("stats", "schedule", "refresh", "columns", "columns.store");
    assertThat(usersOf("java.sql.")).doesNotContain("stats", "schedule", "files");
  }

  /** Scala 2.13 has another class in its place, so such a call would not link on Spark 4. */
  @Test
  void noCallNamesScalasSeq() {
    assertThat(PRODUCT.stream().flatMap(type -> type.getCodeUnitCallsFromSelf().stream()))
        // A class may call its own override for Scala 2.12, as a bridge method does.
        .filteredOn(call -> !call.getTargetOwner().equals(call.getOriginOwner()))
        .noneMatch(
            call ->
                Stream.concat(
                        call.getTarget().getRawParameterTypes().stream(),
                        Stream.of(call.getTarget().getRawReturnType()))
                    .anyMatch(type -> type.getName().equals("scala.collection.Seq")));
  }
}
