"""Training on TRL. Only the modules that need torch import it."""
