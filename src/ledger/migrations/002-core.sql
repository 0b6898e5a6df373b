-- Only the views are for other programs to read. A `record` is laid out in layouts.rs.
-- Keys are 64-bit hashes, times are milliseconds since 1970, money is billionths of a dollar.
-- Tables made IF NOT EXISTS are the same in format 1. The wide tables have no NOT NULL, which would make
-- SQLite journal each REPLACE.

CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- How far each source has been read. The key is a hash of its path.
CREATE TABLE IF NOT EXISTS sources (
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

-- A turn without a `root` opens a run. `row_time` dates a row of a usage log, and is the end of time otherwise.
CREATE TABLE turns (key INTEGER UNIQUE, parent INTEGER, root INTEGER, session INTEGER, row_time INTEGER, shelved INTEGER, record BLOB);
CREATE INDEX turns_by_parent ON turns (parent, key) WHERE parent IS NOT NULL;
CREATE INDEX turns_by_root ON turns (root, row_time, key) WHERE root IS NOT NULL;
CREATE INDEX turns_by_session ON turns (session);

CREATE TABLE shelves (turn INTEGER, record BLOB);
CREATE INDEX shelves_by_turn ON shelves (turn);

-- The one turn that holds each call that several might have.
CREATE TABLE IF NOT EXISTS holders (call INTEGER PRIMARY KEY, turn INTEGER);

CREATE TABLE IF NOT EXISTS aliases (name INTEGER, time INTEGER, turn INTEGER, PRIMARY KEY (name, time, turn)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS causes (name INTEGER, time INTEGER, turn INTEGER, PRIMARY KEY (name, time, turn)) WITHOUT ROWID;

CREATE TABLE totals (session INTEGER, key INTEGER, lineage INTEGER, time INTEGER, record BLOB, PRIMARY KEY (session, key)) WITHOUT ROWID;
CREATE INDEX totals_by_lineage ON totals (lineage, time) WHERE lineage IS NOT NULL;

CREATE TABLE legs (session INTEGER, began INTEGER, turn INTEGER, run INTEGER, forked_from INTEGER, record BLOB, PRIMARY KEY (session, began, turn)) WITHOUT ROWID;
CREATE INDEX legs_by_fork ON legs (forked_from) WHERE forked_from IS NOT NULL;

CREATE TABLE checkpoints (run INTEGER PRIMARY KEY, release TEXT, record BLOB);

-- What reports read, in the order of time.
CREATE TABLE run_records (started INTEGER, key INTEGER, record BLOB, PRIMARY KEY (started, key)) WITHOUT ROWID;

-- The same runs as SQL can read them. `state` is 0 for a live run, 1 once merged into another, 2 once forgotten.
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
    skills TEXT,
    follows INTEGER,
    started INTEGER,
    duration_ms INTEGER,
    outcome TEXT,
    stopped_by TEXT,
    continuations INTEGER,
    missing_agents INTEGER,
    missing_tokens INTEGER,
    project TEXT,
    branch TEXT,
    user TEXT,
    slices TEXT,
    cost INTEGER,
    serial INTEGER PRIMARY KEY
);
CREATE INDEX run_rows_by_session ON run_rows (session, started, key);

-- Each typed command and loaded skill. `cost` is the run's, unless a skill was loaded inside a command.
CREATE TABLE uses (name TEXT, typed INTEGER, started INTEGER, key INTEGER, cost INTEGER, PRIMARY KEY (name, typed, started, key)) WITHOUT ROWID;

-- What the local runs that started in each quarter of an hour have cost.
CREATE TABLE spend (quarter INTEGER PRIMARY KEY, cost INTEGER);

-- The last stop that a hook saw on each session's main thread, and whether its receipt was shown.
CREATE TABLE IF NOT EXISTS endings (thread INTEGER PRIMARY KEY, ending INTEGER NOT NULL, firing INTEGER, shown INTEGER NOT NULL);

-- When a hook saw or said something that later hooks must know of: a thread's last prompt, a run's warning.
CREATE TABLE moments (key INTEGER PRIMARY KEY, time INTEGER);
