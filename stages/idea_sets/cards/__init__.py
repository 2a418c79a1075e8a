"""Cards: how they are written, and what judges and embedders say of them."""
