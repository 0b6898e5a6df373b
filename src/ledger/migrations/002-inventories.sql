-- What members have installed. The key is a hash of user and machine, and `items` is a JSON array.
-- A forgotten one has no user and no items.
CREATE TABLE inventories (
    key INTEGER PRIMARY KEY,
    user TEXT,
    machine TEXT NOT NULL,
    changed INTEGER NOT NULL,
    exported INTEGER NOT NULL,
    items TEXT
);
CREATE INDEX inventories_by_user ON inventories (user, exported);
CREATE INDEX inventories_by_machine ON inventories (machine, changed);

-- Lists the members without a pass over their runs.
CREATE INDEX run_rows_by_member ON run_rows (user) WHERE session_key IS NULL AND state = 0;
