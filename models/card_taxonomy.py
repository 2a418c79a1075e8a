"""The kinds of idea. A card gets one label on each axis."""

TAXONOMY: dict[str, tuple[str, ...]] = {
    "opportunity": (
        "puzzle_or_contradiction",
        "explanation_gap",
        "scope_mismatch",
        "evidence_gap",
        "bridge",
        "failure_or_risk",
        "resource_bottleneck",
    ),
    "method": (
        "synthesis",
        "extended_scope",
        "robustification",
        "formal_derivation",
        "empirical_mapping",
        "artifact_or_system",
        "optimization_or_search",
    ),
}
