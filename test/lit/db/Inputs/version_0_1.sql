-- A dump of a database that Jade 0.1.0 has written. It must never change: every later version has to open it.
BEGIN TRANSACTION;
CREATE TABLE audit (n integer);
CREATE TABLE days (at timestamptz PRIMARY KEY);
INSERT INTO "days" VALUES('2020-05-01T00:00:00.000000000Z');
CREATE TABLE events (day timestamptz REFERENCES days, starts timestamp, ends text, note text, CHECK (starts <= ends));
INSERT INTO "events" VALUES('2020-05-01T00:00:00.000000000Z','2020-05-01T09:00:00.000000000Z','2020-05-01T10:00:00.000001000Z','breakfast');
INSERT INTO "events" VALUES('2020-05-01T00:00:00.000000000Z','2020-05-01T12:00:00.500000000Z','2020-05-01T13:00:00.500001000Z','2020-05-01T00:00:00.000000000Z');
INSERT INTO "events" VALUES('2020-05-01T00:00:00.000000000Z','2020-05-01T15:00:00.000000001Z','2020-05-01T16:00:00.000001001Z','tea');
INSERT INTO "events" VALUES('2020-05-01T00:00:00.000000000Z','2020-05-01 10:30:00','2020-05-01 11:00:00','by SQL');
CREATE TABLE jade_migrations (
    number integer PRIMARY KEY, name text NOT NULL, checksum text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "jade_migrations" VALUES(1,'schema','38c89a6b499872b0','2027-01-02 10:07:18');
CREATE TABLE prices (price numeric(12, 2), doc json);
INSERT INTO "prices" VALUES(12.5,5);
CREATE TRIGGER audited AFTER UPDATE ON events BEGIN INSERT INTO audit VALUES (1); END;
COMMIT;
