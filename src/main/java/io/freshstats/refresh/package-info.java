/** What a refresh does: a task goes in, and a result comes out. It knows no queue. */
package io.freshstats.refresh;
