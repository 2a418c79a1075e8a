"""How different the ideas are, from each other and from their papers."""
