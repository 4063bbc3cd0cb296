groups:
  - name: skillstream
    rules:
      - alert: SkillstreamNoWorker
        expr: absent(skillstream_ready{role="live"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is ready. /readyz and the workers' logs say why.

      - alert: SkillstreamPartitionStuck
        expr: max by (job, role, partition) (skillstream_stuck) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Partition {{ $labels.partition }} has records waiting and is not moving.

      - alert: SkillstreamFallingBehind
        expr: max by (job, role, partition) (skillstream_lag_records) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Partition {{ $labels.partition }} is {{ $value | humanize }} records behind.

      - alert: SkillstreamCheckpointOld
        expr: max by (job, role, partition) (skillstream_checkpoint_age_seconds) > 120
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: Partition {{ $labels.partition }} cannot write to Redis. Forecasts go on, but readers see old ratings.

      - alert: SkillstreamRecoveringOften
        expr: sum by (job, role, reason) (increase(skillstream_recoveries_total[15m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Workers keep recovering from {{ $labels.reason }}.

      - alert: SkillstreamRejectingRecords
        expr: >-
          sum by (job) (rate(skillstream_rejections_total{role="live"}[10m]))
          > 0.01 * sum by (job) (rate(skillstream_events_total{role="live"}[10m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the input is rejected. `skillstream rejected list` says why.

      # Set the threshold to the longest gap that your sports' calendars have.
      - alert: SkillstreamFeedSilent
        expr: min by (job) (skillstream_feed_age_seconds{role="live"}) > 86400
        labels: {severity: warning}
        annotations:
          summary: No event has arrived for {{ $value | humanizeDuration }}.

      - alert: SkillstreamWebhookFailing
        expr: >-
          sum by (job, webhook) (increase(skillstream_webhook_attempts_total{outcome!="delivered"}[15m])) > 0
          unless sum by (job, webhook) (increase(skillstream_webhook_attempts_total{outcome="delivered"}[15m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The webhook {{ $labels.webhook }} is taking no alerts.
