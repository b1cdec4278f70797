/**
 * Counts the rows of one file as the engine that owns its table would, without knowing any file
 * system. This package chooses a table's format, and has the formats that are walked block by
 * block: Avro, SequenceFile and RCFile.
 */
package io.freshstats.formats;
