-- Only the views `runs` and `slices` are for other programs to read.
-- Keys are 64-bit hashes, times are milliseconds since 1970, money is billionths of a dollar.
-- The wide tables are kept in the order written, so that a random key dirties only a narrow index. They
-- have no NOT NULL, which would make SQLite journal each REPLACE.

CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- How far each source has been read. The key is a hash of its path.
CREATE TABLE sources (
    key INTEGER PRIMARY KEY,
    client TEXT NOT NULL,
    reader INTEGER NOT NULL,
    stamp INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    size INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    position INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    state BLOB
);

-- A turn with its calls, in postcard. A turn without a parent is the root of a run.
CREATE TABLE turns (key INTEGER UNIQUE, parent INTEGER, session INTEGER, facts BLOB);
CREATE INDEX turns_by_parent ON turns (parent, key) WHERE parent IS NOT NULL;
CREATE INDEX turns_by_session ON turns (session);

-- The one turn that holds each call that several might have.
CREATE TABLE holders (call INTEGER PRIMARY KEY, turn INTEGER);

CREATE TABLE aliases (name INTEGER, time INTEGER, turn INTEGER, PRIMARY KEY (name, time, turn)) WITHOUT ROWID;
CREATE TABLE causes (name INTEGER, time INTEGER, turn INTEGER, PRIMARY KEY (name, time, turn)) WITHOUT ROWID;

CREATE TABLE totals (
    session INTEGER,
    key INTEGER,
    lineage INTEGER,
    facts BLOB NOT NULL,
    PRIMARY KEY (session, key)
) WITHOUT ROWID;
CREATE INDEX totals_by_lineage ON totals (lineage) WHERE lineage IS NOT NULL;

-- What reports read. `state` is 0 for a live run, 1 once merged into another, 2 once forgotten.
-- `skills` and `slices` are JSON arrays. `session_key` is null for an imported run.
-- No row is ever deleted, so `serial` rises with every write, whatever `changed` an import brings.
CREATE TABLE run_rows (
    key INTEGER UNIQUE,
    state INTEGER,
    changed INTEGER,
    session_key INTEGER,
    client TEXT,
    session TEXT,
    kind TEXT,
    command TEXT,
    plugin TEXT,
    version TEXT,
    revision TEXT,
    source TEXT,
    skills TEXT,
    follows INTEGER,
    started INTEGER,
    duration_ms INTEGER,
    outcome TEXT,
    continuations INTEGER,
    project TEXT,
    branch TEXT,
    user TEXT,
    slices TEXT,
    cost INTEGER,
    serial INTEGER PRIMARY KEY
);
CREATE INDEX run_rows_by_session ON run_rows (session_key, started) WHERE session_key IS NOT NULL;
-- For a receipt's median. `cost` is the sum of the slices' costs.
CREATE INDEX run_rows_by_command ON run_rows (command, started, cost)
    WHERE state = 0 AND cost IS NOT NULL AND coalesce(command, skills) IS NOT NULL;

-- The last stop that a hook saw on each session's main thread, and whether its receipt was shown.
CREATE TABLE endings (thread INTEGER PRIMARY KEY, ending INTEGER NOT NULL, firing INTEGER, shown INTEGER NOT NULL);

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
    json_extract(slice.value, '$.in') AS input,
    json_extract(slice.value, '$.read') AS cache_read,
    json_extract(slice.value, '$.write') AS cache_write,
    json_extract(slice.value, '$.out') AS output,
    iif(json_extract(slice.value, '$.out') IS NULL, NULL,
        coalesce(json_extract(slice.value, '$.reasoning'), 0)) AS reasoning,
    json_extract(slice.value, '$.cost') / 1e9 AS cost_usd,
    coalesce(json_extract(slice.value, '$.unpriced'), 0) AS unpriced_calls,
    coalesce(json_extract(slice.value, '$.basis'), 'exact') AS basis
FROM run_rows AS run
JOIN json_each(run.slices) AS slice
LEFT JOIN json_each(run.skills) AS skill
    ON json_extract(skill.value, '$.name') = json_extract(slice.value, '$.skill')
WHERE run.state = 0;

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
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.in'))) AS input,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.read'))) AS cache_read,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.write'))) AS cache_write,
    iif(run.slices = '[]', 0, sum(json_extract(slice.value, '$.out'))) AS output,
    iif(run.slices <> '[]' AND sum(json_extract(slice.value, '$.out')) IS NULL, NULL,
        coalesce(sum(json_extract(slice.value, '$.reasoning')), 0)) AS reasoning,
    sum(json_extract(slice.value, '$.cost')) / 1e9 AS cost_usd,
    coalesce(sum(json_extract(slice.value, '$.unpriced')), 0) AS unpriced_calls,
    -- 'partial' sorts after 'estimated', and an exact slice has no basis.
    coalesce(max(json_extract(slice.value, '$.basis')), 'exact') AS basis
FROM run_rows AS run
LEFT JOIN json_each(run.slices) AS slice
WHERE run.state = 0
GROUP BY run.rowid;
