# A whole study in a few minutes on a laptop, with small open models and no key.
# It shows that every stage works. It is far too small for findings.
name: starter
seed: 0

corpus:
  sources:
    # Well-known arXiv papers. Their summaries and links are model-written: for trying the pipeline, not for findings.
    - starter: true
    # A harvest from arXiv, with counts and citations from Semantic Scholar:
    # - arxiv: {categories: [cs.CL], from: 2026-01-01, until: 2026-07-23}
    # Your own papers, relative to this file: BibTeX, RIS, a Zotero or Scopus export, CSV, Parquet, a list of ids.
    # - file: library.bib
  # citations: semantic_scholar  # look up a file's counts and citations too; or openalex
  # fill_abstracts: true

# Effects get intervals from three topics on. The starter corpus also covers vision and reinforcement learning.
topics:
  - Large language models

embedder: hf/sentence-transformers/all-MiniLM-L6-v2

generators:
  # On a CPU, 8-bit weights write faster than float32, in a quarter of the memory.
  - {model: hf/HuggingFaceTB/SmolLM2-360M-Instruct, int8_on_cpu: true}

retrieval:
  strategies: [none, semantic, most_cited, entity_cocitation, core_references, chain]
  sets: 2       # literature sets per topic and strategy
  papers: 3     # papers in a set

ideas:
  per_set: 3
  sentences: 1  # per field, for models that run here
  top_p: 0.9    # keeps a small model on its subject

# Which papers each idea drew on. Leave a section out and its tables stay empty.
attribution:
  # The slowest stage. For findings, remove both: all ideas are then attributed, with controls and a check in float32.
  per_set: 1
  rescore: 0

judging:
  # A model this small cannot rate ideas well. Name a larger one for findings.
  judges: [hf/HuggingFaceTB/SmolLM2-135M-Instruct]
  metrics: [quality, local_novelty]
