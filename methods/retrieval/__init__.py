"""The five ways of choosing a topic's literature sets."""
