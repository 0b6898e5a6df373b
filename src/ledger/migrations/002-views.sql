-- For other programs: columns are only ever added, at the end. The JSON is written by run_row.rs.

CREATE VIEW slices AS
SELECT
    printf('r%016x', run.key) AS run_id,
    strftime('%Y-%m-%dT%H:%M:%fZ', run.started / 1000.0, 'unixepoch') AS started_at,
    run.client,
    coalesce(run.command, json_extract(skill.value, '$.name')) AS command,
    CASE WHEN run.command IS NOT NULL THEN 'typed' WHEN skill.value IS NOT NULL THEN 'loaded' END AS "trigger",
    iif(run.command IS NULL, json_extract(skill.value, '$.plugin'), run.plugin) AS plugin,
    iif(run.command IS NULL, json_extract(skill.value, '$.version'), run.version) AS plugin_version,
    nullif(json_extract(slice.value, '$.model'), '') AS model,
    json_extract(slice.value, '$.skill') AS skill,
    json_extract(slice.value, '$.agent') AS agent,
    iif(run.kind = 'unrecorded', NULL, json_extract(slice.value, '$.calls')) AS calls,
    iif(run.kind = 'unrecorded', NULL,
        iif(json_extract(slice.value, '$.agent') IS NULL, 0, json_extract(slice.value, '$.calls'))) AS subagent_calls,
    json_extract(slice.value, '$.tokens[0]') AS input,
    json_extract(slice.value, '$.tokens[1]') AS cache_read,
    json_extract(slice.value, '$.tokens[2]') AS cache_write,
    json_extract(slice.value, '$.tokens[3]') AS output,
    json_extract(slice.value, '$.tokens[4]') AS reasoning,
    json_extract(slice.value, '$.cost') / 1e9 AS cost_usd,
    json_extract(slice.value, '$.unpriced') AS unpriced_calls,
    coalesce(json_extract(slice.value, '$.basis'), 'exact') AS basis,
    json_extract(slice.value, '$.own') / 1e9 AS own_cost_usd,
    json_extract(slice.value, '$.causes[0]') / 1e9 AS work_usd,
    json_extract(slice.value, '$.causes[1]') / 1e9 AS output_usd,
    json_extract(slice.value, '$.causes[2]') / 1e9 AS startup_usd,
    json_extract(slice.value, '$.causes[3]') / 1e9 AS history_usd,
    json_extract(slice.value, '$.causes[4]') / 1e9 AS cache_miss_usd,
    json_extract(slice.value, '$.causes[5]') / 1e9 AS compaction_usd,
    json_extract(slice.value, '$.causes[6]') / 1e9 AS long_context_usd,
    json_extract(slice.value, '$.causes[7]') / 1e9 AS tier_usd,
    json_extract(slice.value, '$.causes[8]') / 1e9 AS other_usd,
    json_extract(slice.value, '$.tools') AS tools
FROM run_rows AS run
JOIN json_each(run.slices) AS slice
LEFT JOIN json_each(run.skills) AS skill
    ON json_extract(skill.value, '$.name') = json_extract(slice.value, '$.skill')
WHERE run.state = 0;

CREATE VIEW tools AS
SELECT
    run_id, started_at, client, command, "trigger", plugin, plugin_version, model, skill, agent,
    json_extract(tool.value, '$[0]') AS tool,
    json_extract(tool.value, '$[1]') AS uses,
    json_extract(tool.value, '$[2]') AS tokens,
    json_extract(tool.value, '$[3]') / 1e9 AS cost_usd
FROM slices
JOIN json_each(slices.tools) AS tool;

CREATE VIEW runs AS
SELECT
    printf('r%016x', run.key) AS id,
    run.client,
    run.session,
    run.kind,
    run.command,
    run.plugin,
    run.version AS plugin_version,
    run.revision,
    (SELECT json_group_array(json_extract(value, '$.name')) FROM json_each(run.skills)) AS skills,
    iif(run.follows IS NULL, NULL, printf('r%016x', run.follows)) AS follows,
    strftime('%Y-%m-%dT%H:%M:%fZ', run.started / 1000.0, 'unixepoch') AS started_at,
    run.duration_ms,
    run.outcome,
    run.project,
    run.branch,
    coalesce(run.user, (SELECT value FROM meta WHERE name = 'owner')) AS user,
    json_group_array(DISTINCT json_extract(slice.value, '$.model'))
        FILTER (WHERE json_extract(slice.value, '$.model') <> '') AS models,
    iif(run.kind = 'unrecorded', NULL, coalesce(sum(json_extract(slice.value, '$.calls')), 0)) AS calls,
    iif(run.kind = 'unrecorded', NULL, coalesce(sum(json_extract(slice.value, '$.calls'))
        FILTER (WHERE json_extract(slice.value, '$.agent') IS NOT NULL), 0)) AS subagent_calls,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.tokens[0]'))) AS input,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.tokens[1]'))) AS cache_read,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.tokens[2]'))) AS cache_write,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.tokens[3]'))) AS output,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.tokens[4]'))) AS reasoning,
    sum(json_extract(slice.value, '$.cost')) / 1e9 AS cost_usd,
    coalesce(sum(json_extract(slice.value, '$.unpriced')), 0) AS unpriced_calls,
    -- 'partial' sorts after 'estimated', and an exact slice has no basis.
    coalesce(max(json_extract(slice.value, '$.basis')), 'exact') AS basis,
    sum(json_extract(slice.value, '$.own')) / 1e9 AS own_cost_usd,
    run.stopped_by,
    run.missing_agents,
    run.missing_tokens,
    sum(json_extract(slice.value, '$.causes[0]')) / 1e9 AS work_usd,
    sum(json_extract(slice.value, '$.causes[1]')) / 1e9 AS output_usd,
    sum(json_extract(slice.value, '$.causes[2]')) / 1e9 AS startup_usd,
    sum(json_extract(slice.value, '$.causes[3]')) / 1e9 AS history_usd,
    sum(json_extract(slice.value, '$.causes[4]')) / 1e9 AS cache_miss_usd,
    sum(json_extract(slice.value, '$.causes[5]')) / 1e9 AS compaction_usd,
    sum(json_extract(slice.value, '$.causes[6]')) / 1e9 AS long_context_usd,
    sum(json_extract(slice.value, '$.causes[7]')) / 1e9 AS tier_usd,
    sum(json_extract(slice.value, '$.causes[8]')) / 1e9 AS other_usd
FROM run_rows AS run
LEFT JOIN json_each(run.slices) AS slice
WHERE run.state = 0
GROUP BY run.rowid;
