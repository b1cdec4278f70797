/** When to refresh: the queue, polling and the sweep. It knows no SQL and no files. */
package io.freshstats.schedule;
