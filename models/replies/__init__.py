"""The form of a reply: how it is asked for, and how it is read."""
