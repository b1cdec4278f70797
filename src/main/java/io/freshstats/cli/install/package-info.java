/** The program behind deploy/install. It needs nothing but the JDK. */
package io.freshstats.cli.install;
