"""Git: reading commits, keeping clones, and turning a commit into a sweep."""
