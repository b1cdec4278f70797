/** When tables are refreshed. {@link io.freshstats.schedule.RefreshQueue} explains the whole. */
package io.freshstats.schedule;
