-- Creates the store for column statistics on MySQL or MariaDB, with two logins. Run it once, as
-- an administrator:
--
--   mysql -u root -p < mysql.sql
--
-- The logins are locked, because they have no password yet. Give each of them one:
--
--   ALTER USER freshstats IDENTIFIED BY '...' ACCOUNT UNLOCK;
--   ALTER USER freshstats_reader IDENTIFIED BY '...' ACCOUNT UNLOCK;
--
-- freshstats         analyzes. It creates the store's tables at the first analysis.
-- freshstats_reader  is for applications that only run queries. It can only read.

CREATE DATABASE freshstats;

CREATE USER freshstats ACCOUNT LOCK;
CREATE USER freshstats_reader ACCOUNT LOCK;

-- A grant on the database covers each table that is created in it, including those of a later
-- format. ALTER, INDEX and DROP are for the migration to such a format.
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP ON freshstats.* TO freshstats;
GRANT SELECT ON freshstats.* TO freshstats_reader;
