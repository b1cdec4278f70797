package io.freshstats.testing.guests;

import org.apache.hadoop.hive.serde2.SerDeException;
import org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe;

/** Someone's own SerDe, which Hive can use and whose rows FreshStats cannot count. */
public final class UnknownSerDe extends LazySimpleSerDe {
  public UnknownSerDe() throws SerDeException {}
}
