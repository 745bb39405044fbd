ALTER TABLE jobs ADD COLUMN after_job TEXT NOT NULL DEFAULT '' COLLATE NOCASE;
ALTER TABLE jobs ADD COLUMN ping      TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN seen      TEXT NOT NULL DEFAULT ''; -- the fingerprint of a command's folder
ALTER TABLE jobs ADD COLUMN source    TEXT NOT NULL DEFAULT ''; -- a digest of the crontab line that it came from

-- The values of an env file that are in the output, so that they stay masked when the file changes.
ALTER TABLE attempts ADD COLUMN secrets TEXT;

-- A paused item gets one more try after a sleep, or when its backend recovers, unless this is set.
ALTER TABLE items ADD COLUMN stays_paused INTEGER NOT NULL DEFAULT 0;
UPDATE items SET stays_paused = 1 WHERE state = 'paused' AND kind <> 'request';
CREATE INDEX items_revivable ON items (origin, reason) WHERE state = 'paused' AND stays_paused = 0;

-- A folder job remembers which version of each file the server has from it.
ALTER TABLE files RENAME COLUMN birth TO change_time;
ALTER TABLE files ADD COLUMN sent_tag  TEXT    NOT NULL DEFAULT '';
ALTER TABLE files ADD COLUMN sent_size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE files ADD COLUMN sent_sum  BLOB;
UPDATE files SET sent_size = size, sent_sum = sum, attempted = NULL WHERE owned;
UPDATE files SET sent_tag = '*' -- its latest content is not there yet, and what is there was not recorded
    WHERE owned AND EXISTS (SELECT 1 FROM items WHERE id = last_item AND state <> 'done');
ALTER TABLE files DROP COLUMN owned;

ALTER TABLE backends ADD COLUMN attempts       INTEGER NOT NULL DEFAULT 0; -- 0 leaves them to the settings
ALTER TABLE backends ADD COLUMN token_failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backends ADD COLUMN token_cause    TEXT    NOT NULL DEFAULT '';
ALTER TABLE backends ADD COLUMN token_retry_at INTEGER;

-- Why an item is failing, paused or failed. Older failures are grouped by their exact words.
ALTER TABLE items ADD COLUMN cause   TEXT NOT NULL DEFAULT '';
ALTER TABLE items ADD COLUMN failure TEXT NOT NULL DEFAULT '';
UPDATE items SET cause = printf('%08x', old.first), failure = rtrim(detail, '.')
    FROM (SELECT id, min(id) OVER (PARTITION BY origin, job, reason, detail) AS first
          FROM items WHERE state IN ('paused', 'failed')) AS old
    WHERE items.id = old.id;
CREATE INDEX items_cause ON items (cause, state, next_at) WHERE cause <> '';

-- Kept by a trigger, like counts. An item is added with no cause, and has none again when it finishes.
CREATE TABLE causes (
    cause TEXT    NOT NULL,
    state TEXT    NOT NULL,
    n     INTEGER NOT NULL,
    PRIMARY KEY (cause, state)
) STRICT, WITHOUT ROWID;
INSERT INTO causes SELECT cause, state, count(*) FROM items WHERE cause <> '' GROUP BY cause, state;

CREATE TRIGGER cause_moved AFTER UPDATE OF state, cause ON items WHEN old.cause <> '' OR new.cause <> '' BEGIN
    UPDATE causes SET n = n - 1 WHERE cause = old.cause AND state = old.state;
    DELETE FROM causes WHERE cause = old.cause AND n = 0;
    INSERT INTO causes SELECT new.cause, new.state, 1 WHERE new.cause <> '' ON CONFLICT DO UPDATE SET n = n + 1;
END;

-- An item's answer is its last attempt that has a status. Only that attempt keeps its header,
-- and if its body is longer than an attempt holds, the body is in long_answers too.
ALTER TABLE attempts ADD COLUMN header BLOB;
CREATE TABLE long_answers (
    seq       INTEGER PRIMARY KEY,
    item      INTEGER NOT NULL UNIQUE,
    truncated INTEGER NOT NULL,
    body      BLOB    NOT NULL
) STRICT;

-- A child waits until each of its parents is done. The row stays after that, and after the parent is pruned.
CREATE TABLE parents (
    child  INTEGER NOT NULL,
    parent INTEGER NOT NULL,
    met    INTEGER NOT NULL,
    PRIMARY KEY (child, parent)
) STRICT, WITHOUT ROWID;
CREATE INDEX parents_parent ON parents (parent, met);

CREATE TRIGGER item_pruned AFTER DELETE ON items BEGIN
    DELETE FROM long_answers WHERE item = old.id;
    DELETE FROM parents WHERE child = old.id;
    DELETE FROM uploads WHERE item = old.id;
END;

-- How each item stood when it stopped. A finished item never changes, so its event holds no more than it must.
CREATE TABLE events (
    cursor      INTEGER PRIMARY KEY AUTOINCREMENT,
    item        INTEGER NOT NULL,
    state       TEXT    NOT NULL,
    reason      TEXT    NOT NULL,
    cause       TEXT    NOT NULL,
    attempts    INTEGER NOT NULL,
    detail      TEXT,
    finished_at INTEGER
) STRICT;
INSERT INTO events (item, state, reason, cause, attempts, detail, finished_at)
    SELECT id, state, reason, cause, attempts, iif(finished_at IS NULL, detail, NULL), finished_at FROM items
    WHERE state NOT IN ('pending', 'running') ORDER BY coalesce(finished_at, tried_at, created_at), id;

CREATE TRIGGER item_stopped AFTER UPDATE OF state ON items
WHEN new.state NOT IN ('pending', 'running', old.state) BEGIN
    INSERT INTO events (item, state, reason, cause, attempts, detail, finished_at) VALUES
        (new.id, new.state, new.reason, new.cause, new.attempts,
         iif(new.finished_at IS NULL, new.detail, NULL), new.finished_at);
END;

ALTER TABLE backends ADD COLUMN relay_wait_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backends ADD COLUMN relay_ordered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backends ADD COLUMN relay_port    INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backends ADD COLUMN relay_pages   TEXT    NOT NULL DEFAULT ''; -- origins, with spaces between

ALTER TABLE backends ADD COLUMN auth_status INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backends ADD COLUMN proxy       TEXT    NOT NULL DEFAULT '';

-- A credential's secrets, encrypted with a key that is kept elsewhere.
CREATE TABLE sealed (
    name   TEXT PRIMARY KEY,
    secret BLOB NOT NULL, -- what the user gave: a token, or an OAuth client's secret
    tokens BLOB           -- what an OAuth server gave last
) STRICT;

ALTER TABLE backends ADD COLUMN upload     TEXT    NOT NULL DEFAULT '';
ALTER TABLE backends ADD COLUMN limit_rate INTEGER NOT NULL DEFAULT 0;

-- 128 in an item's conditions marks a request with a large body.
UPDATE items SET conditions = conditions | 128
    WHERE kind = 'request' AND finished_at IS NULL AND id IN (SELECT item FROM payloads WHERE body_size >= 1048576);

-- What a server holds of an item's body, and for S3 the parts of that.
CREATE TABLE uploads (
    item     INTEGER PRIMARY KEY,
    subject  TEXT    NOT NULL,
    url      TEXT    NOT NULL,
    sent     INTEGER NOT NULL,
    total    INTEGER NOT NULL,
    furthest INTEGER NOT NULL,
    undo     BLOB
) STRICT;
CREATE TABLE upload_parts (
    item   INTEGER NOT NULL,
    number INTEGER NOT NULL,
    etag   TEXT    NOT NULL,
    PRIMARY KEY (item, number)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER upload_removed AFTER DELETE ON uploads BEGIN
    DELETE FROM upload_parts WHERE item = old.item;
END;

CREATE TABLE extensions (
    id       TEXT PRIMARY KEY,
    name     TEXT    NOT NULL,
    backends BLOB    NOT NULL,
    profiles BLOB    NOT NULL,
    handled  INTEGER NOT NULL
) STRICT;
ALTER TABLE items ADD COLUMN owner TEXT NOT NULL DEFAULT ''; -- the id of the extension that queued it
CREATE INDEX items_owner ON items (owner, state) WHERE owner <> '';

CREATE INDEX items_uploads ON items (job) WHERE job <> '' AND kind = 'request' AND finished_at IS NULL;
-- The backends that have changed since the engine last looked.
CREATE TABLE touched (origin TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE INDEX backends_relay_port ON backends (relay_port) WHERE relay_port <> 0;
CREATE INDEX jobs_timed ON jobs (min(next_slot, coalesce(overdue_at, next_slot))) WHERE next_slot IS NOT NULL;
CREATE INDEX jobs_after ON jobs (after_job, name) WHERE after_job <> '';

-- A change to very many items, which takes many transactions. Its process holds a lock that is named by the id.
CREATE TABLE bulks (
    id       INTEGER PRIMARY KEY,
    kind     TEXT    NOT NULL,
    accepted INTEGER NOT NULL, -- all of an import is staged, so it is carried out even after a crash
    restored INTEGER NOT NULL, -- it came from a backup, so the rest may have been sent since
    done     INTEGER NOT NULL,
    total    INTEGER NOT NULL
) STRICT;

-- The items that an edit or a cancel has yet to reach. None of them may start.
CREATE TABLE picked (
    bulk INTEGER NOT NULL,
    item INTEGER NOT NULL,
    PRIMARY KEY (bulk, item)
) STRICT, WITHOUT ROWID;

-- The requests that an import has yet to queue, the files of their bodies, and the items that its refs have become.
CREATE TABLE staged (
    page     INTEGER PRIMARY KEY,
    bulk     INTEGER NOT NULL,
    requests BLOB    NOT NULL
) STRICT;
CREATE INDEX staged_bulk ON staged (bulk);
CREATE TABLE staged_files (
    body_file TEXT PRIMARY KEY,
    page      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX staged_files_page ON staged_files (page);
CREATE TABLE staged_refs (
    seq  INTEGER PRIMARY KEY,
    bulk INTEGER NOT NULL,
    ref  TEXT    NOT NULL,
    item INTEGER NOT NULL,
    UNIQUE (bulk, ref)
) STRICT;
