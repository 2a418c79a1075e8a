"""The entities that a strategy may match on: one spelling for each, from a model's lists or from keyphrases."""
