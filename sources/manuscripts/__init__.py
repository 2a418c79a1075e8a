"""The full text of an audited paper, with the works that it cites."""
