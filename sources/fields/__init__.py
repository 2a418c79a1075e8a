"""A paper's fields as people write them: authors, dates, counts, ids and TeX."""
