-- One row a session: its lock, and the engine's state as a cache.
CREATE TABLE checkrein_sessions (
    name text COLLATE "C" PRIMARY KEY,
    run bigint NOT NULL DEFAULT 0,
    state bytea NOT NULL DEFAULT '',
    used timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE checkrein_sessions ALTER state SET STORAGE EXTERNAL;

-- The records. A line's position is where it would start in the file.
CREATE TABLE checkrein_lines (
    session text COLLATE "C",
    run bigint,
    position bigint,
    line text NOT NULL,
    written timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (session, run, position)
);
CREATE INDEX checkrein_first_lines ON checkrein_lines (session, run) WHERE position = 0;

CREATE VIEW checkrein_runs AS
SELECT head.session, head.run, head.line AS first_line, tail.line AS last_line, tail.written,
    tail.position + octet_length(tail.line) AS bytes
FROM checkrein_lines head, LATERAL (
    SELECT * FROM checkrein_lines WHERE session = head.session AND run = head.run ORDER BY position DESC LIMIT 1
) tail
WHERE head.position = 0;

CREATE TABLE checkrein_accounts (
    name text PRIMARY KEY,
    balance bytea NOT NULL DEFAULT '',
    used timestamptz NOT NULL DEFAULT now()
);
