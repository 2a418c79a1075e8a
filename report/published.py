"""The figures of the paper whose protocol this follows, each with the conditions that it holds under."""

PAPER = "Tracing the Influence of Retrieved Literature on Scientific Ideation in LLMs"
AUDIT_PAPER = "Large Language Models Reflect Human Citation Patterns with a Heightened Citation Bias"
SETS_PAPER = "Training Reasoning Models to Generate Diverse Scientific Ideas"

_MAIN = "four models of about 30B parameters from 2025, 15 machine-learning topics, 10 sets of 8 papers, 5 ideas a set"
_EMBEDDED = f"Conditions: {_MAIN}, text-embedding-3-large."
_ATTRIBUTED = "Conditions: open-weight models scored as themselves, 5 topics, sets of 8 papers, 20 ideas a group"

FIGURES = {
    "within_set": f"From 5.6% to 17.9% below no literature, for all five strategies. {_EMBEDDED}",
    "overall": (
        f"From 10.2% to 18.1% above no literature for four strategies, and 0.8% below for chain. {_EMBEDDED} "
        "With those models' 2026 successors the mean difference in cosine distance went from +0.015 to −0.015."
    ),
    "quality": (
        "Small differences that changed with the topic; most_cited was highest, at 5.9. "
        f"Conditions: {_MAIN}; GPT-5.6-Sol judged 5 ideas a cell."
    ),
    "local_novelty": (
        "Small differences that changed with the topic; most_cited was highest, at 3.3. "
        f"Conditions: {_MAIN}; GPT-5.6-Luna judged every idea that had papers."
    ),
    "leaders": f"At most two papers in 79.3% of ideas, and one in 39.5%. {_ATTRIBUTED}.",
    "reuse": f"38.7% to 43.2% of pairs, against a uniform chance of 12.5%. {_ATTRIBUTED}.",
    "position": "21.7% to 34.5% for the first paper. Conditions: four models, sets of 8 papers in shuffled orders.",
    "length": "+4.62 points for twice the length. Conditions: four models, sets of 8 papers in shuffled orders.",
    "reported": (
        "77.6% against 53.0% after generation, and 71.9% against 48.4% during it. "
        "Conditions: 11,200 components each, sets of 8 papers, 20 ideas a group."
    ),
    "variation": f"r = 0.70, with a 95% interval of 0.56 to 0.81. {_ATTRIBUTED}, text-embedding-3-large.",
}
