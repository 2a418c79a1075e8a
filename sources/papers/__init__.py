"""Files of papers and of citations, and the merging of their records."""
