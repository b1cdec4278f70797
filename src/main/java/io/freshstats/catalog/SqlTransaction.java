package io.freshstats.catalog;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * The statements of one transaction. Users' text reaches them only as bound values.
 *
 * <p>Statements are written with keywords in lower case and Hive's identifiers in upper case. Those
 * are quoted here, as PostgreSQL needs them to be.
 */
final class SqlTransaction {
  /** Takes one row of a result. */
  interface RowVisitor {
    void visit(ResultSet row) throws SQLException;
  }

  private static final Pattern IDENTIFIER = Pattern.compile("(?<![\\w'])[A-Z][A-Z_]+(?![\\w'])");
  private static final int FETCH_SIZE = 2000;

  private final Connection connection;
  private final Dialect dialect;

  SqlTransaction(Connection connection, Dialect dialect) {
    this.connection = connection;
    this.dialect = dialect;
  }

  Dialect dialect() {
    return dialect;
  }

  void query(String sql, List<?> values, RowVisitor visitor) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(adapt(sql))) {
      statement.setFetchSize(FETCH_SIZE);
      bind(statement, values);
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          visitor.visit(rows);
        }
      }
    }
  }

  /**
   * Runs a query whose {@code (?...)} stands for a list of up to a page of values, which are bound
   * after the leading ones. The list is padded to one of three lengths, so that the database plans
   * three statements and not a hundred.
   */
  void queryIn(String sql, List<?> leading, List<?> list, RowVisitor visitor) throws SQLException {
    if (list.isEmpty()) {
      return;
    }
    int length = list.size() == 1 ? 1 : list.size() <= 10 ? 10 : Catalog.PAGE_SIZE;
    List<Object> values = new ArrayList<>(leading);
    values.addAll(list);
    values.addAll(Collections.nCopies(length - list.size(), list.get(0)));
    String marks = String.join(",", Collections.nCopies(length, "?"));
    query(sql.replace("?...", marks), values, visitor);
  }

  /** Runs one statement for each list of values. */
  void update(String sql, List<? extends List<?>> rows) throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    try (PreparedStatement statement = connection.prepareStatement(adapt(sql))) {
      for (List<?> values : rows) {
        bind(statement, values);
        statement.addBatch();
      }
      statement.executeBatch();
    }
  }

  Set<String> columnsOf(String table) throws SQLException {
    String sql = adapt("select * from " + table + " where 1 = 0");
    try (Statement statement = connection.createStatement();
        ResultSet none = statement.executeQuery(sql)) {
      ResultSetMetaData shape = none.getMetaData();
      Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
      for (int column = 1; column <= shape.getColumnCount(); column++) {
        names.add(shape.getColumnName(column));
      }
      return names;
    }
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private String adapt(String sql) {
    return dialect.adapt(IDENTIFIER.matcher(sql).replaceAll("\"$0\""));
  }

  private static void bind(PreparedStatement statement, List<?> values) throws SQLException {
    int index = 0;
    for (Object value : values) {
      if (value instanceof Long) {
        statement.setLong(++index, (Long) value);
      } else {
        statement.setString(++index, (String) value);
      }
    }
  }
}
