/** Decompresses content in pure Java, within the limits on heap and processor time. */
package io.freshstats.formats.codec;
