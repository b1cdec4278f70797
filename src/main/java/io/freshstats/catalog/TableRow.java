package io.freshstats.catalog;

import io.freshstats.jdbc.Dialect;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.Descriptor;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/** A table's row in {@code TBLS}, from which {@link #complete} builds the whole table. */
final class TableRow {
  /**
   * The columns to select after the descriptor's three. The query must name the table {@code o} and
   * its storage descriptor {@code s}.
   */
  static final String COLUMNS = "o.TBL_ID, o.TBL_TYPE, o.DB_ID, s.SERDE_ID, s.CD_ID";

  /** The lists of names and values that belong to a table. */
  private enum Detail {
    SERDE_PARAMETERS("PARAM_KEY", "PARAM_VALUE", "SERDE_PARAMS where SERDE_ID = ?"),
    PARAMETERS("PARAM_KEY", "PARAM_VALUE", "TABLE_PARAMS where TBL_ID = ?"),
    DATABASE_PARAMETERS("PARAM_KEY", "PARAM_VALUE", "DATABASE_PARAMS where DB_ID = ?"),
    COLUMN_TYPES("COLUMN_NAME", "TYPE_NAME", "\"COLUMNS_V2\" where CD_ID = ?"),
    KEY_TYPES("PKEY_NAME", "PKEY_TYPE", "PARTITION_KEYS where TBL_ID = ?");

    private final String key;
    private final String value;
    private final String source;

    Detail(String key, String value, String source) {
      this.key = key;
      this.value = value;
      this.source = source;
    }

    String select(Dialect dialect) {
      return "select '"
          + name()
          + "', "
          + dialect.inUnion(key)
          + ", "
          + dialect.inUnion(value)
          + (this == COLUMN_TYPES ? ", INTEGER_IDX" : ", 0")
          + " from "
          + source;
    }
  }

  private final Descriptor descriptor;
  private final long id;
  private final String type;
  private final ColumnRows columnRows;
  private final Map<Detail, Long> owners = new EnumMap<>(Detail.class);

  /**
   * Reads a result row that holds the descriptor's three columns, then {@link #COLUMNS}, then
   * {@link ColumnTable#summary}.
   */
  TableRow(Descriptor descriptor, ResultSet row) throws SQLException {
    this.descriptor = descriptor;
    this.id = row.getLong(4);
    this.type = Objects.toString(row.getString(5), "");
    this.columnRows = ColumnRows.of(row.getLong(9), row.getLong(10), row.getLong(11));
    owners.put(Detail.SERDE_PARAMETERS, row.getLong(7));
    owners.put(Detail.PARAMETERS, id);
    owners.put(Detail.DATABASE_PARAMETERS, row.getLong(6));
    owners.put(Detail.COLUMN_TYPES, row.getLong(8));
    owners.put(Detail.KEY_TYPES, id);
  }

  /** Reads the table's parameters, columns and partition keys, all in one statement. */
  StoredTable complete(TableName name, SqlTransaction transaction, Dialect dialect)
      throws SQLException {
    StringJoiner union = new StringJoiner(" union all ");
    owners.keySet().forEach(detail -> union.add(detail.select(dialect)));
    Map<Detail, Map<String, String>> details = new EnumMap<>(Detail.class);
    transaction.query(
        union + " order by 4",
        new ArrayList<>(owners.values()),
        row ->
            details
                // Derby pads the literals to one length.
                .computeIfAbsent(
                    Detail.valueOf(row.getString(1).trim()), detail -> new LinkedHashMap<>())
                .put(row.getString(2), Objects.toString(row.getString(3), "")));
    Map<String, String> none = Collections.emptyMap();
    return new StoredTable(
        id,
        name,
        type,
        new ArrayList<>(details.getOrDefault(Detail.KEY_TYPES, none).values()),
        details.getOrDefault(Detail.COLUMN_TYPES, none),
        descriptor,
        details.getOrDefault(Detail.SERDE_PARAMETERS, none),
        details.getOrDefault(Detail.PARAMETERS, none),
        details.getOrDefault(Detail.DATABASE_PARAMETERS, none),
        columnRows);
  }
}
