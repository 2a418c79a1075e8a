"""What every subject's part of the report is made of."""
