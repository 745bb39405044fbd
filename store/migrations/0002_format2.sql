-- A paused item gets one more try after a sleep, or when its backend recovers, unless this is set.
ALTER TABLE items ADD COLUMN stays_paused INTEGER NOT NULL DEFAULT 0;
UPDATE items SET stays_paused = 1 WHERE state = 'paused' AND kind <> 'request';
CREATE INDEX items_revivable ON items (origin, reason) WHERE state = 'paused' AND stays_paused = 0;

ALTER TABLE backends ADD COLUMN attempts       INTEGER NOT NULL DEFAULT 0; -- 0 leaves them to the settings
ALTER TABLE backends ADD COLUMN token_failures INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backends ADD COLUMN token_cause    TEXT    NOT NULL DEFAULT '';
ALTER TABLE backends ADD COLUMN token_retry_at INTEGER;
