# A citation audit in about two minutes on a laptop, with a small open model and no key.
# The model sees introductions without their bibliographies, and names a work for each citation.
# It shows that every stage works. It is far too small for findings.
name: citations
seed: 0

corpus:
  sources:
    # Well-known arXiv papers, as the index. Their links are model-written, and they have no citation counts.
    - starter: true

citation_audit:
  papers:
    # Three short model-written introductions, which `ideatrace init` puts beside this file.
    - citations-papers.jsonl
    # Your own: a LaTeX main file, folder or archive, or a paper on arXiv.
    # - paper/main.tex
    # - "arxiv:2212.11867"
  models:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
    # With a `cutoff`, papers that the model may have seen are flagged.
    # - {model: openai/my-model, cutoff: 2024-06, price: {input: 2.0, output: 8.0}}
  # suggestions: [made-elsewhere.csv]
  runs: 2
  iterative: true   # ask once more where the answer is not found
  # A real work that this small index lacks is `not_found`. Others: semantic_scholar, openalex, catalogue.parquet.
  index: corpus
  rule: strict      # or paper; both are computed, and this one leads
  temperature: 0.7  # keeps a small model to the form of a reference
  top_p: 0.9
