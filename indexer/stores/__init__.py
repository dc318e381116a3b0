"""The connections to Postgres and to the search server, and the schema."""
