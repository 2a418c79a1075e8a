"""The tables that Python builds, by subject. A SQL model declares its table in its own header."""
