"""The warehouse that users read, and the export of a study from it."""
