/** The base class of all formats, and the results that they return. */
package io.freshstats.formats.core;
