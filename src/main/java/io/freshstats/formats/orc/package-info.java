/** Counts an ORC file from its footer, and estimates its decoded size. */
package io.freshstats.formats.orc;
