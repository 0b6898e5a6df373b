-- How much of a plan's window was used, in millionths of a percentage point, and when that was first and last read.
CREATE TABLE readings (
    client TEXT,
    minutes INTEGER,
    scope TEXT,
    resets INTEGER,
    used INTEGER,
    first INTEGER,
    last INTEGER,
    PRIMARY KEY (client, minutes, scope, resets, used)
) WITHOUT ROWID;
