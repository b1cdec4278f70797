/** Hive's Thrift objects and events, in our own terms. */
package io.freshstats.hive;
