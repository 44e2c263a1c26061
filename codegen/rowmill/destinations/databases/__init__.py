"""SQLite, DuckDB and PostgreSQL.

destination   the transaction of a load, for any database
filling       its tables: created or extended, and filled
merging       the rows that a merge takes out of them first
history       its two tables that remember the loads
limits        what a database would refuse, found early
database      what each kind must provide; sqlite, duckdb and postgresql do
dialects      each kind's types and names; sql: the statements made from them
"""
