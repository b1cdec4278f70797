package io.freshstats.catalog;

import java.sql.SQLException;

/** Someone else holds or has changed the rows. Nothing was changed, and nothing is wrong. */
public final class ConflictException extends SQLException {
  public ConflictException(String reason) {
    super(reason);
  }
}
