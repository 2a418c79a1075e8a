"""Files of work done elsewhere: ideas, labels, instances, ratings and suggested references."""
