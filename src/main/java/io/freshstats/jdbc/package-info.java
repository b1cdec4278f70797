/** Transactions and SQL dialects, shared by the catalog, the sketch store and the command. */
package io.freshstats.jdbc;
