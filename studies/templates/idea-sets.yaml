# Does a model write better-differing ideas when asked for three at once, or three times for one?
# Small open models, no key, a few minutes on a laptop. It is far too small for findings.
name: idea-sets
seed: 0

corpus:
  sources:
    # Replace the starter corpus, whose summaries and links are model-written, with dated papers and their citations:
    - starter: true
    # - file: papers.parquet
    #   citations: citations.parquet

embedder: hf/sentence-transformers/all-MiniLM-L6-v2

# An instance is a paper's references, with the paper's own idea hidden as the gold card.
instances:
  train: 0
  validation: 0
  test: 5             # the latest papers; intervals need five
  most_sources: 3
  source_words: 25    # of each abstract
  # labeller: openai/gpt-5.4-mini  # keeps sources by their role, and writes the gold cards
  # files: [benchmark.jsonl]       # instances made elsewhere

idea_sets:
  generators:
    - hf/HuggingFaceTB/SmolLM2-360M-Instruct
  modes: [set, sampled]
  cards: 3
  sentences: 1        # per field, for models that run here
  field_tokens: 40
  cut_fields: true
  top_p: 0.9
  # A judge this small is only for trying the pipeline. If it picks a card by its place, it gives no quality or
  # utility, and the run says so. The embedder's figures do not depend on it.
  judges: [hf/HuggingFaceTB/SmolLM2-135M-Instruct]
  measures: [impact, distance, grounding]  # also: attribution, matched_length, taxonomy
