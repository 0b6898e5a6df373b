CREATE VIEW IF NOT EXISTS cmdmeter_slices AS
SELECT
    run_id, started_at, client, session, kind, skills, follows, duration_ms, outcome, project, branch, user,
    command, trigger, plugin, plugin_version, revision, model, skill, agent,
    calls, subagent_calls, input, cache_read, cache_write, output, reasoning,
    cost_nanos, cost_nanos / 1e9 AS cost_usd, unpriced_calls, basis
FROM cmdmeter_runs FINAL
ARRAY JOIN
    slice_command AS command,
    slice_trigger AS trigger,
    slice_plugin AS plugin,
    slice_plugin_version AS plugin_version,
    slice_revision AS revision,
    slice_model AS model,
    slice_skill AS skill,
    slice_agent AS agent,
    slice_calls AS calls,
    slice_subagent_calls AS subagent_calls,
    slice_input AS input,
    slice_cache_read AS cache_read,
    slice_cache_write AS cache_write,
    slice_output AS output,
    slice_reasoning AS reasoning,
    slice_cost_nanos AS cost_nanos,
    slice_unpriced_calls AS unpriced_calls,
    slice_basis AS basis
