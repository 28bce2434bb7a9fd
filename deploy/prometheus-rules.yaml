groups:
  - name: moodwatch
    rules:
      - alert: MoodwatchUnhealthy
        expr: moodwatch_healthy == 0 or absent(moodwatch_healthy)
        for: 5m
        annotations: { summary: "The pipeline has stopped or stalled. See `moodwatch status`." }
      - alert: MoodwatchFallingBehind
        expr: moodwatch_lag > 100000 and deriv(moodwatch_lag[15m]) > 0
        for: 15m
        annotations: { summary: "The lag of {{ $labels.partition }} is growing." }
      - alert: MoodwatchLostRecords
        expr: increase(moodwatch_lost_total[1h]) > 0
        annotations: { summary: "Records fell out of Kafka's retention before they were read." }
      - alert: MoodwatchManyRejects
        expr: rate(moodwatch_rejected_total[15m]) > 0.05 * rate(moodwatch_posts_total[15m])
        for: 15m
        annotations: { summary: "Over 5% of records cannot be read. See `moodwatch rejects`." }
      - alert: MoodwatchUndelivered
        expr: moodwatch_undelivered > 0
        for: 30m
        annotations: { summary: "Alerts are not reaching {{ $labels.target }}." }
