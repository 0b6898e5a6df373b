-- When a hook saw or said something that later hooks must know of: a thread's last prompt, a run's warning.
CREATE TABLE moments (key INTEGER PRIMARY KEY, time INTEGER);
