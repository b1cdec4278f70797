# For promtool test rules. Each case lists all the alerts that fire after eight hours.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: A sound metastore, whose rare failures pass
    interval: 1m
    input_series:
      - {series: 'up{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_event_listener{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_pre_event_listener{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_version{job="m", instance="a", version="2"}', values: '1x500'}
      - {series: 'freshstats_unsized_tables{job="m", instance="a"}', values: '0x460 1x40'}
      - {series: 'freshstats_failing_tables{job="m", instance="a"}', values: '0x470 1x30'}
      - {series: 'freshstats_lag_seconds{job="m", instance="a"}', values: '5x500'}
      - {series: 'freshstats_seconds_since_sweep{job="m", instance="a"}', values: '0+60x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="error"}', values: '0+1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="check_refused"}', values: '0+1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="withdrawn"}', values: '3x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="alter_lost"}', values: '3x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="alter_saved"}', values: '0+1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="fell_below_threshold"}', values: '0+1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="rose_above_threshold"}', values: '3x500'}
      # Written right after a nightly analysis, whose next run is late.
      - {series: 'freshstats_columns_behind_seconds{job="m", instance="a"}', values: '70000+60x500'}
      # Restarted, and counted again by the sweep.
      - {series: 'freshstats_guarded_tables{job="m", instance="a"}', values: '3x400 0x50 3x50'}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8h
        exp_samples: []
  - name: No listener anywhere
    interval: 1m
    input_series:
      - {series: 'up{job="m", instance="a"}', values: '1x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsAbsent"}', value: 1}]
  - name: Taken out of one of two
    interval: 1m
    input_series:
      - {series: 'up{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x400 stale'}
      - {series: 'up{job="m", instance="b"}', values: '1x500'}
      - {series: 'freshstats_active{job="m", instance="b"}', values: '1x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsGone"}', value: 1}]
  - name: One listener of the two
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_event_listener{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_pre_event_listener{job="m", instance="a"}', values: '0x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsListenerMissing"}', value: 1}]
  - name: An unfinished upgrade
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_version{job="m", instance="a", version="1"}', values: '1x500'}
      - {series: 'freshstats_version{job="m", instance="b", version="2"}', values: '1x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsVersionsDiffer"}', value: 1}]
  - name: Unsized tables
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_unsized_tables{job="m", instance="a"}', values: '2x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsTablesUnsized"}', value: 1}]
  - name: Column statistics that no analysis has brought back
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_columns_behind_seconds{job="m", instance="a"}', values: '86400+60x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsColumnStatisticsBehind"}', value: 1}]
  - name: One more guarded table
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_guarded_tables{job="m", instance="a"}', values: '3x470 4x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsMoreTablesGuarded"}', value: 1}]
  - name: A table outgrows the threshold
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="rose_above_threshold"}', values: '0x470 1x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsThresholdCrossed"}', value: 1}]
  - name: Idle, and so not sweeping either
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '0x500'}
      - {series: 'freshstats_seconds_since_sweep{job="m", instance="a"}', values: '90000x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsIdle"}', value: 1}]
  - name: A lag
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_lag_seconds{job="m", instance="a"}', values: '1000x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsLagging"}', value: 1}]
  - name: A withdrawn size
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="withdrawn"}', values: '0x470 1x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsWithdrewASize"}', value: 1}]
  - name: A lost alter
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="alter_lost"}', values: '0x470 1x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsAlterLost"}', value: 1}]
  - name: A change without its lock
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="alter_unordered"}', values: '0x470 1x30'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsChangeUnprotected"}', value: 1}]
  - name: Failures
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="listing_failed"}', values: '0+10x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsFailing"}', value: 1}]
  - name: Failing tables
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_failing_tables{job="m", instance="a"}', values: '1x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsTablesFailing"}', value: 1}]
  - name: Late checks
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_outcomes_total{job="m", instance="a", outcome="check_unfinished"}', values: '0+10x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsChecksMissed"}', value: 1}]
  - name: No sweep
    interval: 1m
    input_series:
      - {series: 'freshstats_active{job="m", instance="a"}', values: '1x500'}
      - {series: 'freshstats_seconds_since_sweep{job="m", instance="a"}', values: '86000+60x500'}
    promql_expr_test:
      - expr: *firing
        eval_time: 8h
        exp_samples: [{labels: '{alertname="FreshStatsNotSweeping"}', value: 1}]
