package io.freshstats.jdbc;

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
import java.util.function.UnaryOperator;

/** The statements of one transaction. Users' text reaches them only as bound values. */
public final class SqlTransaction {
  /** What is done in one transaction. */
  public interface Work<T> {
    T run(SqlTransaction transaction) throws SQLException;
  }

  /** Work without a result. */
  public interface Action {
    void run(SqlTransaction transaction) throws SQLException;
  }

  /** Takes one row of a result. */
  public interface RowVisitor {
    void visit(ResultSet row) throws SQLException;
  }

  /** Makes a value of one row of a result. */
  public interface RowMapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  /** The most values that {@link #queryIn} takes. */
  public static final int MAX_LIST_SIZE = 100;

  private static final int FETCH_SIZE = 2000;

  private final Connection connection;
  private final UnaryOperator<String> adapter;

  public SqlTransaction(Connection connection) {
    this(connection, UnaryOperator.identity());
  }

  /** The adapter rewrites every statement but those given to {@link #execute}. */
  public SqlTransaction(Connection connection, UnaryOperator<String> adapter) {
    this.connection = connection;
    this.adapter = adapter;
  }

  public <T> List<T> list(String sql, List<?> values, RowMapper<T> mapper) throws SQLException {
    List<T> results = new ArrayList<>();
    query(sql, values, row -> results.add(mapper.map(row)));
    return results;
  }

  public void query(String sql, List<?> values, RowVisitor visitor) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(adapter.apply(sql))) {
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
   * Runs a query whose {@code (?...)} stands for a list of up to {@link #MAX_LIST_SIZE} values,
   * which are bound after the leading ones. The list is padded to one of three lengths, so that the
   * database plans three statements and not a hundred.
   */
  public void queryIn(String sql, List<?> leading, List<?> list, RowVisitor visitor)
      throws SQLException {
    if (list.isEmpty()) {
      return;
    }
    int length = list.size() == 1 ? 1 : list.size() <= 10 ? 10 : MAX_LIST_SIZE;
    List<Object> values = new ArrayList<>(leading);
    values.addAll(list);
    values.addAll(Collections.nCopies(length - list.size(), list.get(0)));
    String placeholders = String.join(",", Collections.nCopies(length, "?"));
    query(sql.replace("?...", placeholders), values, visitor);
  }

  /** Runs one statement for each list of values. */
  public void update(String sql, List<? extends List<?>> rows) throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    try (PreparedStatement statement = connection.prepareStatement(adapter.apply(sql))) {
      for (List<?> values : rows) {
        bind(statement, values);
        statement.addBatch();
      }
      statement.executeBatch();
    }
  }

  /** Runs one statement for all rows, with an array of the given SQL type for each column. */
  void updateWithArrays(String sql, List<? extends List<?>> rows, String... types)
      throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    try (PreparedStatement statement = connection.prepareStatement(adapter.apply(sql))) {
      for (int column = 0; column < types.length; column++) {
        Object[] values = new Object[rows.size()];
        for (int row = 0; row < values.length; row++) {
          values[row] = rows.get(row).get(column);
        }
        statement.setArray(column + 1, connection.createArrayOf(types[column], values));
      }
      statement.executeUpdate();
    }
  }

  public Set<String> columnsOf(String table) throws SQLException {
    String sql = adapter.apply("select * from " + table + " where 1 = 0");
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

  public void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  public void rollBack() throws SQLException {
    connection.rollback();
  }

  public String databaseProduct() throws SQLException {
    return connection.getMetaData().getDatabaseProductName();
  }

  private static void bind(PreparedStatement statement, List<?> values) throws SQLException {
    int index = 0;
    for (Object value : values) {
      if (value instanceof Long) {
        statement.setLong(++index, (Long) value);
      } else if (value instanceof Integer) {
        statement.setInt(++index, (Integer) value);
      } else if (value instanceof Double) {
        statement.setDouble(++index, (Double) value);
      } else if (value instanceof byte[]) {
        statement.setBytes(++index, (byte[]) value);
      } else {
        statement.setString(++index, (String) value);
      }
    }
  }
}
