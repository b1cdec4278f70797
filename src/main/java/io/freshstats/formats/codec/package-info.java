/** Decompression, within limits on what a damaged file can cost. */
package io.freshstats.formats.codec;
