-- Times are milliseconds since 1970 in UTC, or NULL for none.

-- An item and its retry record. What is sent lives in payloads, so that a
-- change of state rewrites only a short row.
CREATE TABLE items (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    kind             TEXT    NOT NULL,
    origin           TEXT    NOT NULL, -- '' for work with no backend
    tls              TEXT    NOT NULL, -- fingerprint of its TLS options
    conditions       INTEGER NOT NULL, -- 1 unmetered, 2 on power
    own_auth         TEXT    NOT NULL, -- the names of the headers that may be its own credentials
    job              TEXT    NOT NULL,
    label            TEXT    NOT NULL,
    method           TEXT    NOT NULL,
    url              TEXT    NOT NULL,
    subject          TEXT    NOT NULL,
    grp              TEXT    NOT NULL,
    resource         TEXT    NOT NULL,
    key              TEXT    NOT NULL,
    at_most_once     INTEGER NOT NULL,
    created_at       INTEGER NOT NULL,

    state            TEXT    NOT NULL,
    reason           TEXT    NOT NULL,
    detail           TEXT    NOT NULL,
    attempts         INTEGER NOT NULL,
    claim            INTEGER NOT NULL,
    tried_at         INTEGER,
    next_at          INTEGER,
    expires_at       INTEGER,
    finished_at      INTEGER,
    asleep           INTEGER NOT NULL,
    urged            INTEGER NOT NULL,
    may_have_arrived INTEGER NOT NULL,
    offline          INTEGER NOT NULL,
    portal           TEXT    NOT NULL,
    accepted_seen    INTEGER NOT NULL,
    replaced_by      INTEGER NOT NULL,

    behind           INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX items_state    ON items (state);
CREATE INDEX items_ready    ON items (origin, tls, kind, conditions, own_auth, urged DESC) WHERE state = 'pending' AND asleep = 0 AND behind = 0;
CREATE INDEX items_asleep   ON items (next_at)     WHERE asleep = 1;
CREATE INDEX items_expiring ON items (expires_at)  WHERE expires_at IS NOT NULL AND state = 'pending';
CREATE INDEX items_finished ON items (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX items_group    ON items (grp)         WHERE grp <> '' AND finished_at IS NULL;
CREATE INDEX items_resource ON items (resource)    WHERE resource <> '' AND finished_at IS NULL;
CREATE INDEX items_failed_put ON items (resource)  WHERE state = 'failed' AND method = 'PUT';
CREATE INDEX items_runs     ON items (job)         WHERE job <> '' AND kind <> 'request';
CREATE UNIQUE INDEX items_run ON items (job) WHERE job <> '' AND kind <> 'request' AND finished_at IS NULL;
CREATE UNIQUE INDEX items_key ON items (origin, key) WHERE key <> '' AND state <> 'cancelled';

CREATE TABLE payloads (
    item      INTEGER PRIMARY KEY,
    spec      BLOB    NOT NULL,
    body_file TEXT    NOT NULL, -- a name in the bodies folder, or ''
    body_size INTEGER NOT NULL,
    body_sum  BLOB,
    body      BLOB
) STRICT;

CREATE INDEX payloads_file ON payloads (body_file) WHERE body_file <> '';

CREATE TABLE attempts (
    item        INTEGER NOT NULL,
    claim       INTEGER NOT NULL,
    started_at  INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    status      INTEGER NOT NULL,
    error       TEXT    NOT NULL,
    truncated   INTEGER NOT NULL,
    output      BLOB,
    PRIMARY KEY (item, claim)
) STRICT, WITHOUT ROWID;

-- Kept by triggers, so that counting never scans and never drifts.
CREATE TABLE counts (
    state      TEXT    NOT NULL,
    origin     TEXT    NOT NULL,
    tls        TEXT    NOT NULL,
    kind       TEXT    NOT NULL,
    conditions INTEGER NOT NULL,
    own_auth   TEXT    NOT NULL,
    n          INTEGER NOT NULL,
    PRIMARY KEY (state, origin, tls, kind, conditions, own_auth)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
    INSERT INTO counts VALUES (new.state, new.origin, new.tls, new.kind, new.conditions, new.own_auth, 1)
        ON CONFLICT DO UPDATE SET n = n + 1;
END;

CREATE TRIGGER item_moved AFTER UPDATE OF state, origin, tls, conditions, own_auth ON items BEGIN
    UPDATE counts SET n = n - 1 WHERE (state, origin, tls, kind, conditions, own_auth) =
        (old.state, old.origin, old.tls, old.kind, old.conditions, old.own_auth);
    INSERT INTO counts VALUES (new.state, new.origin, new.tls, new.kind, new.conditions, new.own_auth, 1)
        ON CONFLICT DO UPDATE SET n = n + 1;
END;

CREATE TRIGGER item_removed AFTER DELETE ON items BEGIN
    UPDATE counts SET n = n - 1 WHERE (state, origin, tls, kind, conditions, own_auth) =
        (old.state, old.origin, old.tls, old.kind, old.conditions, old.own_auth);
    DELETE FROM payloads WHERE item = old.id;
    DELETE FROM attempts WHERE item = old.id;
    DELETE FROM checkpoints WHERE job = '' AND item = old.id;
END;

-- An origin with no row here has default settings and a clean record.
CREATE TABLE backends (
    origin        TEXT PRIMARY KEY,
    name          TEXT    NOT NULL,
    probe         TEXT    NOT NULL,
    concurrency   INTEGER NOT NULL,
    rate          REAL    NOT NULL,
    key_header    TEXT    NOT NULL,
    relay_key     TEXT    NOT NULL, -- '' until the user sets the backend up
    credential    BLOB    NOT NULL, -- JSON that says where the token is, never the token
    signed_out    INTEGER NOT NULL,
    accepted      INTEGER NOT NULL,
    hold_until    INTEGER,
    failures      INTEGER NOT NULL,
    failing_items BLOB    NOT NULL, -- a JSON array of ids
    trips         INTEGER NOT NULL,
    trial_at      INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE outages (
    origin   TEXT    NOT NULL,
    tls      TEXT    NOT NULL,
    cause    TEXT    NOT NULL,
    portal   TEXT    NOT NULL,
    since    INTEGER NOT NULL,
    checks   INTEGER NOT NULL,
    check_at INTEGER NOT NULL,
    offline  INTEGER NOT NULL,
    try_item INTEGER NOT NULL,
    cleared  INTEGER NOT NULL,
    PRIMARY KEY (origin, tls)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    name         TEXT PRIMARY KEY COLLATE NOCASE,
    task         BLOB    NOT NULL,
    every_ns     INTEGER NOT NULL,
    cron         TEXT    NOT NULL,
    zone         TEXT    NOT NULL,
    disabled     INTEGER NOT NULL,
    next_slot    INTEGER,
    again        INTEGER NOT NULL,
    last_success INTEGER,
    last_run     INTEGER,
    last_state   TEXT    NOT NULL,
    last_result  TEXT    NOT NULL,
    overdue_at   INTEGER,
    overdue      INTEGER NOT NULL
) STRICT;

-- How far work has come: a job's over all its runs (item 0), or one item's (job '').
CREATE TABLE checkpoints (
    job   TEXT    NOT NULL,
    item  INTEGER NOT NULL,
    value BLOB,
    PRIMARY KEY (job, item)
) STRICT, WITHOUT ROWID;

-- What each folder job has seen.
CREATE TABLE files (
    job        TEXT    NOT NULL,
    url        TEXT    NOT NULL,
    size       INTEGER NOT NULL,
    mod_time   INTEGER NOT NULL, -- in nanoseconds
    birth      INTEGER NOT NULL,
    sum        BLOB,
    gone       INTEGER NOT NULL,
    owned      INTEGER NOT NULL,
    attempted  BLOB,
    first_item INTEGER NOT NULL,
    last_item  INTEGER NOT NULL,
    PRIMARY KEY (job, url)
) STRICT, WITHOUT ROWID;

-- Only what the user has set, so that a default can improve in a later version.
CREATE TABLE settings (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
