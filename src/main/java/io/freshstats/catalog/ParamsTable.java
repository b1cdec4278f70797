package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.joining;

import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;

/** The two kinds of row that own statistics, which Hive's schema lays out alike. */
enum ParamsTable {
  TABLE("TBLS", "TBL_ID", "TABLE_PARAMS", "TAB_COL_STATS", "MTableColumnStatistics"),
  PARTITION(
      "PARTITIONS", "PART_ID", "PARTITION_PARAMS", "PART_COL_STATS", "MPartitionColumnStatistics");

  /** Leaves out the other parameters, of which Impala for one stores very large ones. */
  private static final String ONLY_STATISTICS =
      StatsParameters.PLAIN_KEYS.stream().collect(joining("','", "(PARAM_KEY in ('", "')"))
          + StatsParameters.PREFIXES.stream()
              .map(prefix -> " or PARAM_KEY like '" + prefix + "%'")
              .collect(joining())
          + ")";

  final String table;
  final String id;
  final String parameterTable;
  final String columnStatisticsTable;
  final String columnStatisticsModel;
  final String selectLocations;

  private final String selectParameters;

  ParamsTable(
      String table,
      String id,
      String parameterTable,
      String columnStatisticsTable,
      String columnStatisticsModel) {
    this.columnStatisticsModel = "org.apache.hadoop.hive.metastore.model." + columnStatisticsModel;
    this.table = table;
    this.id = id;
    this.parameterTable = parameterTable;
    this.columnStatisticsTable = columnStatisticsTable;
    this.selectLocations =
        String.format(
            // The time is in no index, so MySQL must lock the row itself and not an index entry.
            "select o.%s, s.LOCATION, o.CREATE_TIME from %s o join SDS s on s.SD_ID = o.SD_ID"
                + " where o.%s in (?...)",
            id, table, id);
    this.selectParameters =
        String.format(
            "select PARAM_KEY, PARAM_VALUE, %s from %s where %s in (?...)", id, parameterTable, id);
  }

  static ParamsTable of(StatsTarget target) {
    return target.kind() == StatsTarget.Kind.PARTITION ? PARTITION : TABLE;
  }

  /** The statistics of each owner. */
  LongFunction<StatsParameters> readStatistics(SqlTransaction transaction, List<Long> ids)
      throws SQLException {
    return readParameters(transaction, ids, select -> select + " and " + ONLY_STATISTICS);
  }

  LongFunction<StatsParameters> readParameters(
      SqlTransaction transaction, List<Long> ids, UnaryOperator<String> finish)
      throws SQLException {
    Map<Long, Map<String, String>> parameters = new HashMap<>();
    transaction.queryIn(
        finish.apply(selectParameters),
        emptyList(),
        ids,
        row ->
            parameters
                .computeIfAbsent(row.getLong(3), key -> new HashMap<>())
                .put(row.getString(1), Objects.toString(row.getString(2), "")));
    return owner -> StatsParameters.of(parameters.getOrDefault(owner, Collections.emptyMap()));
  }
}
