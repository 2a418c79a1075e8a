"""Table declarations, the call ledger, the records and publishing."""
