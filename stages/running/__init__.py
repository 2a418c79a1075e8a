"""What every subject shares in a run: the plan, the budget, freshness and the order of tables."""
