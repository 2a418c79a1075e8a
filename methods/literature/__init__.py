"""The strategies that choose a topic's literature sets."""
