/**
 * Finds what missing and wrong sizes cost the queries of some event logs, and compares two periods.
 */
package io.freshstats.report;
