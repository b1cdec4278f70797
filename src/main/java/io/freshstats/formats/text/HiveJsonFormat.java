package io.freshstats.formats.text;

import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collections;
import org.apache.hadoop.conf.Configuration;

/**
 * Hive's text tables with a JSON SerDe. A line is a row. A file has no count if any line is not a
 * JSON object, because the SerDes treat such a line differently and Hive's own fail the query.
 */
public final class HiveJsonFormat extends TextualFormat {
  private final Delimiter delimiter;

  public HiveJsonFormat(Storage storage, Configuration conf) throws UncountableException {
    super(Storage.Engine.HIVE, new JsonLayout());
    delimiter = HiveTextFormat.delimiter(storage, conf);
  }

  @Override
  public String signature() {
    return "hive-json;delimiter=" + delimiter;
  }

  @Override
  long count(InputStream content, String fileName, ReadBudget budget) throws IOException {
    JsonRecords records = new JsonRecords(Collections.emptySet(), budget);
    long rows = 0;
    for (Lines line = delimiter.split(content); line.next(); rows++) {
      if (!startsObject(line) || records.rows(line) != 1) {
        throw new UncountableException("line " + (rows + 1) + " is not a JSON object");
      }
    }
    return rows;
  }

  private static boolean startsObject(Lines line) throws IOException {
    while (line.peek() >= 0 && " \t\r\n".indexOf(line.peek()) >= 0) {
      line.read();
    }
    return line.peek() == '{';
  }
}
