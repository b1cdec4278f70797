package io.freshstats.schedule;

import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.TableOutline;
import java.util.List;
import java.util.Map;

/** What the sweep needs of the catalog. It tries again after any failure. */
public interface SweepCatalog {
  /** The next tables in the order of their ids, up to a page of them. */
  List<TableOutline> tablesAfter(long tableId) throws Exception;

  /** The switch of each database that has one, by the database's qualified name. */
  Map<String, DatabaseSwitch> databaseSwitches() throws Exception;

  /** The value that the metastores on a database share; empty text if there is none. */
  String lease() throws Exception;

  /** Returns false if it is not the expected one, or someone else is writing it. */
  boolean replaceLease(String expected, String value) throws Exception;
}
