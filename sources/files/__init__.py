"""Files of rows, whatever they hold: CSV, JSON Lines and Parquet."""
