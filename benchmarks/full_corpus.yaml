# The whole pipeline on 10,007 real arXiv papers with local models. docs/reference/measurements.md has its figures.
# Point the two files at your copy of that corpus, then: ideatrace run benchmarks/full_corpus.yaml
name: full-corpus
seed: 0
corpus:
  sources:
    - file: ../../shared/data/corpus/papers.parquet
      citations: ../../shared/data/corpus/citations.parquet
topics: [Machine translation, Object detection, Reinforcement learning]
embedder: hf/sentence-transformers/all-MiniLM-L6-v2
generators: [hf/HuggingFaceTB/SmolLM2-135M-Instruct]
retrieval: {sets: 2, papers: 8}
ideas: {per_set: 3, sentences: 1, top_p: 0.9}
attribution: {topics: [Machine translation]}
judging:
  judges: [hf/HuggingFaceTB/SmolLM2-135M-Instruct]
