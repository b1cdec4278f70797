/** Mergeable summaries of a column's values. Their bytes are part of the store's format. */
package io.freshstats.columns;
