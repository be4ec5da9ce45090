-- One row per run of a model task.
-- run_id: The run's ID.
-- remaining: The items that needed an answer and were left for a later run.
-- cost_usd: The run's cost in US dollars. Null if the price was unknown.
SELECT
    id AS run_id, task, provider, model_id, started_at, finished_at,
    stale, enriched, errors, skipped_unchanged, set_aside, stale - enriched - errors AS remaining, stopped,
    calls, input_tokens, output_tokens, round(cost_usd, 8) AS cost_usd
FROM ledger.model_runs
ORDER BY started_at
