# promtool test rules rules.test.yml
rule_files: [rules.yml]
tests:
  - name: a healthy service raises nothing
    interval: 1m
    input_series:
      - {series: 'skillstream_ready{role="live"}', values: 1x30}
      - {series: 'skillstream_stuck{partition="0"}', values: 0x30}
      - {series: 'skillstream_lag_records{partition="0"}', values: 0x25 50000x5}
      - {series: 'skillstream_feed_age_seconds{role="live", partition="0"}', values: 5x30}
      - {series: 'skillstream_feed_age_seconds{role="live", partition="1"}', values: 999999x30}
      - {series: 'skillstream_events_total{role="live"}', values: 0+1000x30}
      - {series: 'skillstream_rejections_total{role="live"}', values: 0+1x30}
      - {series: 'skillstream_webhook_attempts_total{webhook="desk", outcome="failed"}', values: 0+1x30}
      - {series: 'skillstream_webhook_attempts_total{webhook="desk", outcome="delivered"}', values: 0+1x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}

  - name: every rule fires
    interval: 1m
    input_series:
      - {series: 'skillstream_ready{role="live"}', values: 0x30}
      - {series: 'skillstream_stuck{partition="0"}', values: 1x30}
      - {series: 'skillstream_lag_records{partition="0"}', values: 50000x30}
      - {series: 'skillstream_checkpoint_age_seconds{partition="0"}', values: 0+60x30}
      - {series: 'skillstream_recoveries_total{reason="interrupted"}', values: 0+2x30}
      - {series: 'skillstream_feed_age_seconds{role="live", partition="0"}', values: 999999x30}
      - {series: 'skillstream_events_total{role="live"}', values: 0+1000x30}
      - {series: 'skillstream_rejections_total{role="live"}', values: 0+50x30}
      - {series: 'skillstream_webhook_attempts_total{webhook="desk", outcome="failed"}', values: 0+1x30}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 30m, exp_samples: [{labels: "{}", value: 8}]}
