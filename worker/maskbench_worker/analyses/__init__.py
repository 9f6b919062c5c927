"""What judges a subject once a target has measured it."""
