# Settings of this home's Dagster instance. Lore writes this file once, and you may edit it.
telemetry:
  enabled: false
nux:
  enabled: false
python_logs:
  # This level applies to the terminal. The UI shows every event.
  python_log_level: INFO
concurrency:
  runs:
    # Each run already uses every core. In a cluster, raise this to the number of workers plus one.
    max_concurrent_runs: 2
  pools:
    # Only one run at a time calls a model, so enrichment.concurrency and the daily budget apply across runs.
    granularity: run
    default_limit: 1
run_queue:
  dequeue_interval_seconds: 2
run_monitoring:
  # Fails a run whose process never started.
  enabled: true
  start_timeout_seconds: 600
retention:
  sensor:
    purge_after_days:
      skipped: 1
