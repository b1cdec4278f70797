/** The commands that compare stored statistics with the files: audit and explain. */
package io.freshstats.cli.audit;
