"""The tables that Python builds, by stage. A SQL model declares its table in its own header."""
