"""Cards put to a coding agent."""
