CREATE VIEW IF NOT EXISTS cmdmeter_tools AS
SELECT
    run_id, started_at, client, session, kind, project, branch, user,
    slice_command[slice] AS command,
    slice_trigger[slice] AS trigger,
    slice_plugin[slice] AS plugin,
    slice_plugin_version[slice] AS plugin_version,
    slice_model[slice] AS model,
    slice_skill[slice] AS skill,
    slice_agent[slice] AS agent,
    tool, uses, tokens, cost_nanos, cost_nanos / 1e9 AS cost_usd
FROM cmdmeter_runs FINAL
ARRAY JOIN
    tool_slice AS slice,
    tool_name AS tool,
    tool_uses AS uses,
    tool_tokens AS tokens,
    tool_cost_nanos AS cost_nanos
