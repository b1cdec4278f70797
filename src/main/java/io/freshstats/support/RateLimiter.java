package io.freshstats.support;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * A balance of permits that grows at a steady rate, up to a maximum.
 *
 * <p>Work is often charged after it is done, because only then is its cost known. So the balance
 * can be negative, and further work must wait until it is back at zero.
 */
public final class RateLimiter {
  private final Clock clock;
  private final double permitsPerMilli;
  private final double maxBalance;

  @GuardedBy("this")
  private double balance;

  @GuardedBy("this")
  private long updatedAt;

  /** Starts with the maximum balance, which is what the rate adds in the given time. */
  public RateLimiter(Clock clock, int permitsPerSecond, Duration burst) {
    checkArgument(permitsPerSecond > 0, "the rate is %s", permitsPerSecond);
    this.clock = clock;
    this.permitsPerMilli = permitsPerSecond / 1000.0;
    this.maxBalance = permitsPerMilli * burst.toMillis();
    this.balance = maxBalance;
    this.updatedAt = clock.millis();
  }

  /** The number of whole permits that can be used now. */
  public synchronized long available() {
    return (long) Math.max(0, currentBalance());
  }

  public synchronized void charge(long permits) {
    balance = currentBalance() - (double) permits;
  }

  /** How long it takes until the balance is no longer negative; 0 if it is not negative now. */
  public synchronized long millisUntilRepaid() {
    return (long) Math.max(0, -currentBalance() / permitsPerMilli);
  }

  @GuardedBy("this")
  private double currentBalance() {
    long now = clock.millis();
    balance = Math.min(maxBalance, balance + (double) (now - updatedAt) * permitsPerMilli);
    updatedAt = now;
    return balance;
  }
}
