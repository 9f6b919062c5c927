"""The papers' tables, and which results answer to their rows."""
