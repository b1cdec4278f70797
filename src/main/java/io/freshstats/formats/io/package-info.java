/** Reads the bytes of one file, and limits the heap and processor time that a read may take. */
package io.freshstats.formats.io;
