/** Each takes the database from the format that is its index to the next. A released one is never edited. */
export const MIGRATIONS = [
  `
  -- A row with no entries only tells the time.
  CREATE TABLE journal (
    seq INTEGER PRIMARY KEY,
    generation INTEGER NOT NULL,
    now INTEGER NOT NULL,
    wall INTEGER NOT NULL,
    outage_at INTEGER,
    entries BLOB
  ) STRICT;

  -- Rows go in the order of their worth: 0 is info, 1 is the rest, and 2 is still followed by a detector.
  CREATE TABLE detections (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workflow_id TEXT NOT NULL,
    group_id TEXT NOT NULL,
    status TEXT NOT NULL,
    type TEXT NOT NULL,
    severity TEXT NOT NULL,
    worth INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX detections_by_workflow ON detections (workflow_id);
  CREATE INDEX detections_by_group ON detections (group_id);
  CREATE INDEX detections_by_worth ON detections (worth, changed_at);
  CREATE INDEX detections_listed ON detections (seq, status, type, severity);

  -- Counting the rows themselves would hold up a scrape.
  CREATE TABLE tallies (
    status TEXT NOT NULL,
    type TEXT NOT NULL,
    severity TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (status, type, severity)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE groups (
    id TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    service TEXT,
    environment TEXT,
    severity TEXT NOT NULL,
    count INTEGER NOT NULL,
    open INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    first_seen TEXT NOT NULL,
    last_seen TEXT NOT NULL,
    signature TEXT NOT NULL
  ) STRICT;
  CREATE INDEX groups_listed ON groups (last_seen, type, service, environment);

  -- Only those whose id the API has given out.
  CREATE TABLE suspicions (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;

  -- How far each detection has come down its resolvers, until they have been told that it is over.
  CREATE TABLE runs (id TEXT PRIMARY KEY, progress TEXT NOT NULL) STRICT, WITHOUT ROWID;

  CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY,
    endpoint TEXT NOT NULL,
    lane TEXT NOT NULL,
    id TEXT NOT NULL,
    made_at INTEGER NOT NULL,
    body TEXT NOT NULL
  ) STRICT;
  CREATE INDEX outbox_by_endpoint ON outbox (endpoint);
  `,
];
