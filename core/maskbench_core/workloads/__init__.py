"""What the host feeds to firmware, and how it checks the answers."""
