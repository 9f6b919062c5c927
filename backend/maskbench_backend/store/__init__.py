"""Tables, migrations and connections, the same for SQLite and PostgreSQL."""
