# The study behind each cell of steering.py, which adds the corpus, the topic and the strategy.
name: steering
seed: 0
embedder: hf/sentence-transformers/all-MiniLM-L6-v2
generators: [hf/HuggingFaceTB/SmolLM2-135M-Instruct]
retrieval: {sets: 4, papers: 4}
ideas: {per_set: 3, sentences: 1, top_p: 0.9}
