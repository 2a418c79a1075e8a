# The study behind each cell of on_topic.py, which adds the corpus, the topic and the method. Only `guided` writes.
name: on-topic
seed: 0
embedder: hf/sentence-transformers/all-MiniLM-L6-v2
generators: [hf/HuggingFaceTB/SmolLM2-360M-Instruct]
retrieval: {sets: 4, candidates: 100, limit_to_pools: true, without_abstracts: true}
ideas: {per_set: 2, sentences: 1, top_p: 0.9}
attribution: {rescore: 0}
