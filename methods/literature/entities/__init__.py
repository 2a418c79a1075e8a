"""The entities that `entity_cocitation` matches on: one spelling for each, from a model's lists or from keyphrases."""
