PRAGMA application_id = 1953525612;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE attempts ( -- those before a job's last
  job INTEGER, attempt INTEGER, started INTEGER, finished INTEGER, grants TEXT,
  outcome TEXT, PRIMARY KEY (job, attempt)
) STRICT, WITHOUT ROWID;
INSERT INTO "attempts" VALUES(2,1,1798232575312113,1798232575322015,NULL,'{"exit_code":3,"error":{"kind":"exit","message":"exited with 3"},"usage":{"cpu":0.001106,"max_rss":1613824}}');
CREATE TABLE defaults (
  id INTEGER PRIMARY KEY, -- that of the first job of the batch
  spec TEXT
) STRICT;
INSERT INTO "defaults" VALUES(6,'{"shell":"echo \"$WORD $(cat)\"","env":{"WORD":"shared"},"stdin":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx","cwd":"/"}');
CREATE TABLE dependencies ( -- struct dependency
  job INTEGER, other INTEGER, any_end INTEGER, PRIMARY KEY (job, other, any_end)
) STRICT, WITHOUT ROWID;
INSERT INTO "dependencies" VALUES(3,2,0);
INSERT INTO "dependencies" VALUES(8,2,1);
INSERT INTO "dependencies" VALUES(8,7,0);
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY,
  -- What changes: struct job_progress.
  state INTEGER, priority INTEGER, held INTEGER, cancelling INTEGER, lender INTEGER,
  attempts INTEGER, retried INTEGER, ticket INTEGER, timer INTEGER, due INTEGER,
  since INTEGER, fault INTEGER,
  -- What does not: struct job_terms. needs is POOL=UNITS,... and tags is JSON.
  owner INTEGER, kind INTEGER, mode INTEGER, parent INTEGER, worker TEXT, needs TEXT,
  queue TEXT, dedupe TEXT, key TEXT, digest INTEGER, name TEXT, tags TEXT,
  retries INTEGER, backoff INTEGER, max_backoff INTEGER,
  -- The running or last attempt. grants and outcome are JSON.
  started INTEGER, finished INTEGER, grants TEXT, token TEXT, outcome TEXT,
  -- The job as submitted. spec is JSON, or NULL if it is in large_specs.
  submitted INTEGER, summary TEXT, defaults INTEGER, spec TEXT
) STRICT;
INSERT INTO "jobs" VALUES(1,2,0,0,0,0,1,0,0,0,0,1798232575311381,0,0,0,0,0,NULL,'gpu=2,cpu=1',NULL,NULL,'once',4328014673047240267,'succeeded','["a","é"]',0,1000000,300000000,1798232575308603,1798232575311381,'{"gpu":["0","1"]}',NULL,'{"exit_code":0,"usage":{"cpu":0.0010020000000000001,"max_rss":1613824}}',1798232575308584,'printf %s caf?',0,'{"argv":["printf","%s",{"base64":"Y2Fm6Q=="}],"name":"succeeded","tags":["a","é"],"key":"once","cwd":"/","needs":{"gpu":2}}');
INSERT INTO "jobs" VALUES(2,3,0,0,0,0,2,1,0,0,0,1798232575332391,0,0,0,0,0,NULL,'cpu=1',NULL,NULL,NULL,0,'failed',NULL,1,1000,300000000,1798232575323289,1798232575332391,NULL,NULL,'{"exit_code":3,"error":{"kind":"exit","message":"exited with 3"},"usage":{"cpu":0.0010200000000000001,"max_rss":1617920}}',1798232575312101,'echo attempt $TASKPOOL_ATTEMPT >&2; exit 3',0,'{"shell":"echo attempt $TASKPOOL_ATTEMPT >&2; exit 3","name":"failed","retries":1,"backoff":"1ms","cwd":"/"}');
INSERT INTO "jobs" VALUES(3,5,0,0,0,0,0,0,0,0,0,1798232575333566,2,0,2,0,0,NULL,'handler=1',NULL,NULL,NULL,0,'skipped',NULL,0,1000000,300000000,NULL,NULL,NULL,NULL,NULL,1798232575333566,'echo',0,'{"handler":"echo","args":{"n":0.10000000000000001},"name":"skipped","after":[2]}');
INSERT INTO "jobs" VALUES(4,4,0,0,0,0,0,0,0,0,0,1798232575344714,0,0,3,0,0,'never','',NULL,NULL,NULL,0,'cancelled',NULL,0,1000000,300000000,NULL,NULL,NULL,NULL,NULL,1798232575339550,'never',0,'{"worker":"never","name":"cancelled"}');
INSERT INTO "jobs" VALUES(5,1,20,0,0,0,1,0,1,0,0,1798232575350175,0,0,3,0,0,'leased','gpu=1','turns',NULL,NULL,0,'running',NULL,0,1000000,300000000,1798232575350175,0,'{"gpu":["0"]}','86400000000',NULL,1798232575346809,'leased',0,'{"worker":"leased","args":[1],"name":"running","needs":{"gpu":1},"queue":"turns","priority":20}');
INSERT INTO "jobs" VALUES(6,0,0,0,0,0,0,0,2,0,0,1798232575351839,0,0,0,0,0,NULL,'cpu=1','turns',NULL,NULL,0,'in a queue',NULL,0,1000000,300000000,NULL,NULL,NULL,NULL,NULL,1798232575351839,'echo "$WORD $(cat)"',6,'{"name":"in a queue","queue":"turns"}');
INSERT INTO "jobs" VALUES(7,0,0,1,0,0,0,0,0,0,0,1798232575351839,0,0,0,0,0,NULL,'cpu=1',NULL,'same',NULL,0,'held',NULL,0,1000000,300000000,NULL,NULL,NULL,NULL,NULL,1798232575351839,'echo "$WORD $(cat)"',6,'{"name":"held","hold":true,"dedupe":"same"}');
INSERT INTO "jobs" VALUES(8,0,0,0,0,0,0,0,0,0,0,1798232575351839,0,0,0,0,0,NULL,'cpu=1',NULL,NULL,NULL,0,'dependent',NULL,0,1000000,300000000,NULL,NULL,NULL,NULL,NULL,1798232575351839,'echo "$WORD $(cat)"',6,'{"name":"dependent","after":["held"],"after_any":[2]}');
INSERT INTO "jobs" VALUES(9,0,0,0,0,0,0,0,0,2,32472144000000000,1798232575352641,0,0,2,0,0,NULL,'handler=1',NULL,NULL,NULL,0,'later',NULL,0,1000000,300000000,NULL,NULL,NULL,NULL,NULL,1798232575352641,'noop',0,'{"handler":"noop","name":"later","at":"2999-01-01T00:00:00Z"}');
INSERT INTO "jobs" VALUES(10,0,0,0,0,0,1,1,0,3,4390232575361522,1798232575361522,0,0,3,0,0,'flaky','',NULL,NULL,NULL,0,'backing off',NULL,1,2592000000000000,2592000000000000,1798232575357647,1798232575361522,NULL,NULL,'{"error":{"kind":"handler","message":"not yet"}}',1798232575353422,'flaky',0,'{"worker":"flaky","name":"backing off","retries":1,"backoff":"30000d","max_backoff":"30000d"}');
INSERT INTO "jobs" VALUES(11,0,0,0,0,0,0,0,0,0,0,1798232575368139,0,0,1,0,0,NULL,'api=1,http=1',NULL,NULL,NULL,0,'paused',NULL,0,1000000,300000000,NULL,NULL,NULL,NULL,NULL,1798232575368139,'POST https://api.invalid/',0,NULL);
CREATE TABLE large_specs (job INTEGER PRIMARY KEY, spec TEXT) STRICT;
INSERT INTO "large_specs" VALUES(11,'{"http":{"url":"https://api.invalid/","headers":{"A":"b"},"body":"yyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyyy"},"name":"paused"}');
CREATE TABLE pauses (scope INTEGER, owner INTEGER, name TEXT, PRIMARY KEY (scope, owner, name)) STRICT, WITHOUT ROWID;
INSERT INTO "pauses" VALUES(1,0,'low');
INSERT INTO "pauses" VALUES(2,0,'api');
INSERT INTO "pauses" VALUES(3,0,'stopped');
CREATE TABLE pools (name TEXT PRIMARY KEY, settings TEXT, configured INTEGER) STRICT, WITHOUT ROWID;
INSERT INTO "pools" VALUES('api','{"name":"api","size":2,"rate":"1/h","burst":3,"hosts":["api.invalid"]}',0);
INSERT INTO "pools" VALUES('cpu','{"name":"cpu","size":4}',1);
INSERT INTO "pools" VALUES('gpu','{"name":"gpu","values":["0","1"],"env":"CARDS","order":"fifo"}',0);
CREATE TABLE removed (last_id INTEGER) STRICT;
INSERT INTO "removed" VALUES(12);
CREATE TABLE users (uid INTEGER PRIMARY KEY, name TEXT) STRICT;
INSERT INTO "users" VALUES(0,'root');
COMMIT;
