/** The database of column sketches. */
package io.freshstats.columns.store;
