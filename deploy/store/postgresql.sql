-- Creates the store for column statistics on PostgreSQL, with two logins. Run it once, as a
-- superuser, and then give each login a password:
--
--   psql -U postgres -f postgresql.sql
--   psql -U postgres -c '\password freshstats' -c '\password freshstats_reader'
--
-- freshstats         analyzes. It creates the store's tables at the first analysis, and owns them.
-- freshstats_reader  is for applications that only run queries. It can only read.
\set ON_ERROR_STOP on

CREATE ROLE freshstats LOGIN;
CREATE ROLE freshstats_reader LOGIN;

CREATE DATABASE freshstats;
REVOKE ALL ON DATABASE freshstats FROM PUBLIC;
GRANT CONNECT ON DATABASE freshstats TO freshstats, freshstats_reader;

\connect freshstats

-- Before PostgreSQL 15, every login may create tables in this schema.
REVOKE ALL ON SCHEMA public FROM PUBLIC;
GRANT USAGE, CREATE ON SCHEMA public TO freshstats;
GRANT USAGE ON SCHEMA public TO freshstats_reader;

-- This covers each table that freshstats creates from now on, including those of a later format.
-- It does not cover another login's tables, so let every analysis log in as freshstats.
ALTER DEFAULT PRIVILEGES FOR ROLE freshstats IN SCHEMA public
  GRANT SELECT ON TABLES TO freshstats_reader;
