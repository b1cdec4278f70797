package io.freshstats.catalog;

import java.sql.SQLException;

/** Someone else holds or has changed the rows. Nothing was changed, and nothing is wrong. */
public final class ConflictException extends SQLException {
  private final boolean aboutRows;

  public ConflictException(String reason) {
    this(reason, true);
  }

  ConflictException(String reason, boolean aboutRows) {
    super(reason);
    this.aboutRows = aboutRows;
  }

  /** False if the whole table is in use, so that a write of fewer partitions would fail too. */
  public boolean isAboutRows() {
    return aboutRows;
  }
}
