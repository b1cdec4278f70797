/** The text formats of Hive and Spark: lines, CSV and JSON. */
package io.freshstats.formats.text;
