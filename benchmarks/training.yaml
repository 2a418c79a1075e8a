# The study that training.py runs. It adds the corpus and the prompt.
name: training
seed: 0

embedder: hf/sentence-transformers/all-MiniLM-L6-v2
# It gives no reward, so it shows whether a gain is more than a taste of the first embedder.
other_embedders: [hf/sentence-transformers/all-mpnet-base-v2]

instances:
  most_sources: 3
  source_words: 0
  gold_words: 12
  train: 400
  validation: 12
  test: 72

training:
  base: hf/HuggingFaceTB/SmolLM2-135M-Instruct
  temperature: 0.8
  top_p: 0.9
  sentences: 1
  field_tokens: 16
  cut_fields: true
  lora: {rank: 16, alpha: 32, last_layers: 15}
  sft:
    teacher: hf/HuggingFaceTB/SmolLM2-360M-Instruct
    instances: 192
    learning_rate: 1.0e-3
    batch: 4
    epochs: 1
  grpo:
    objectives: [quality, set_reward]
    learning_rate: 6.0e-4
    prompts: 4
    rollouts: 4
    steps: 18
    completion_tokens: 256
    temperature: 0.8
    micro_batch: 4
    checkpoint_every: 3
  monitor: {every: 18, instances: 12, embedder: hf/sentence-transformers/all-mpnet-base-v2}

idea_sets:
  generators:
    - {model: hf/HuggingFaceTB/SmolLM2-135M-Instruct, label: base}
    - {model: hf/trained/sft, label: sft}
    - {model: hf/trained/quality, label: quality}
    - {model: hf/trained/set_reward, label: set_reward}
  modes: [set]
  measures: [distance, grounding]
  temperature: 0.8
  sentences: 1
  field_tokens: 16
  cut_fields: true
