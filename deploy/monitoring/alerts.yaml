# Prometheus alert rules for the metrics of jmx-exporter.yaml. None of them means that DDL is failing.
groups:
  - name: freshstats
    rules:
      - alert: FreshStatsAbsent
        expr: absent(freshstats_active)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No metastore runs FreshStats, so the statistics that it wrote are going stale.
      - alert: FreshStatsGone
        expr: >-
          up == 1 and on (job, instance) max_over_time(freshstats_active[1d])
          unless on (job, instance) freshstats_active
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs without FreshStats, which it had within the last day."
      - alert: FreshStatsListenerMissing
        expr: freshstats_event_listener + freshstats_pre_event_listener < 2
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} has had no event to attach its pre-event listener at, or could not attach a hook."
          description: deploy/freshstats status says which.
      - alert: FreshStatsVersionsDiffer
        expr: count by (job) (count by (job, version) (freshstats_version)) > 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: An upgrade of FreshStats has reached only some of the metastores.
      - alert: FreshStatsTablesUnsized
        expr: freshstats_unsized_tables > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Tables have had no size for an hour on {{ $labels.instance }}, and Spark will not broadcast them.
          description: deploy/freshstats status names them.
      - alert: FreshStatsColumnStatisticsBehind
        # Any write leaves a table behind until its next analysis. These 30 hours let a nightly
        # analysis run late. With --watch or analysis on write, an hour or two is enough.
        expr: freshstats_columns_behind_seconds > 30 * 3600
        labels: {severity: warning}
        annotations:
          summary: A table has lacked its column statistics for {{ $value | humanizeDuration }} on {{ $labels.instance }}.
          description: deploy/freshstats status names the tables, and says what to do.
      - alert: FreshStatsMoreTablesGuarded
        # A restart counts from 0 again, so this compares with the most of the last day.
        expr: freshstats_guarded_tables > max_over_time(freshstats_guarded_tables[1d] offset 1h)
        labels: {severity: info}
        annotations:
          summary: More tables are far larger in memory than on disk, and may no longer be broadcast.
          description: deploy/freshstats audit --all shows each table's size in memory.
      - alert: FreshStatsThresholdCrossed
        expr: increase(freshstats_outcomes_total{outcome="rose_above_threshold"}[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: A table has outgrown the broadcast threshold.
          description: A Spark session without spark.sql.metadataCacheTTLSeconds may still broadcast it.
      - alert: FreshStatsIdle
        expr: freshstats_active == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: FreshStats is idle on {{ $labels.instance }}, so statistics are going stale.
          description: The metastore's log says why, at its start.
      - alert: FreshStatsLagging
        expr: freshstats_lag_seconds > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A change has waited more than 15 minutes for its statistics on {{ $labels.instance }}.
      - alert: FreshStatsWithdrewASize
        expr: increase(freshstats_outcomes_total{outcome="withdrawn"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A table that cannot be listed has lost its size, and Spark will not broadcast it.
          description: The metastore's log names the table.
      - alert: FreshStatsAlterLost
        expr: increase(freshstats_outcomes_total{outcome="alter_lost"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A write-back went ahead unprotected, and may have undone another client's alter.
          description: The log on {{ $labels.instance }} names the table.
      - alert: FreshStatsChangeUnprotected
        expr: increase(freshstats_outcomes_total{outcome="alter_unordered"}[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: A client's change went ahead without its lock.
          description: The log on {{ $labels.instance }} names the table and the cause.
      - alert: FreshStatsFailing
        expr: rate(freshstats_outcomes_total{outcome=~"error|listing_failed|location_missing|read_failed"}[15m]) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: FreshStats keeps ending in {{ $labels.outcome }} on {{ $labels.instance }}.
      - alert: FreshStatsTablesFailing
        # Retries slow down, so a few failing tables stay below the rate of FreshStatsFailing.
        expr: freshstats_failing_tables > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} tables cannot be refreshed on {{ $labels.instance }}."
          description: deploy/freshstats status names them, and the metastore's log has the causes.
      - alert: FreshStatsChecksMissed
        expr: rate(freshstats_outcomes_total{outcome=~"check_unfinished|check_refused"}[15m]) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Readers keep getting small tables unchecked on {{ $labels.instance }}, so a write by path can go unseen.
          description: >-
            For check_unfinished, look at the file system or raise hive.freshstats.wait. For
            check_refused, raise hive.freshstats.check.object.store.rate, or for HDFS check.rate.
      - alert: FreshStatsNotSweeping
        # One of the metastores on a database sweeps for all. This is four default periods.
        expr: min by (job) (freshstats_seconds_since_sweep and freshstats_active == 1) > 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: No sweep has finished for a day, so writes without an event may go unnoticed.
