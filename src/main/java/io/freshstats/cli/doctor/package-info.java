/** The command that checks an installation. */
package io.freshstats.cli.doctor;
