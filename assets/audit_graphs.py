"""Each audited paper's citation graph, and popularity along an ideation study."""

RECIPES = ()
