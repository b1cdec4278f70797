/**
 * Keeps clients' changes safe from our statistics: from our own writes, and from the write-backs
 * that our statistics provoke. {@link io.freshstats.alter.AlterGuard} explains the whole.
 */
package io.freshstats.alter;
