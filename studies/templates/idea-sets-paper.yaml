# The recipe of "Training Reasoning Models to Generate Diverse Scientific Ideas": SFT, then GRPO, on Qwen3-8B.
# It needs your corpus, several GPUs, the `train` and `vllm` extras, a server for the reward's judge, and OPENAI_API_KEY.
# Run `ideatrace plan`, `ideatrace train`, then `ideatrace run`. It has not been run at this scale.
name: idea-sets-paper
seed: 0

corpus:
  sources:
    # Replace the starter corpus, which is far too small, with dated papers and their citations.
    - starter: true
    # - file: papers.parquet
    #   citations: citations.parquet

instances:
  train: 7172
  validation: 100
  test: 1740
  # cutoff: 2025-04                # every test target is later; give your models' own
  labeller: openai/gpt-5.4-mini    # keeps sources by their role, and writes the gold cards
  # contexts: sentences.parquet    # citing sentences; without them it reads the abstracts

training:
  base: {model: hf/Qwen/Qwen3-8B, reasoning: off}  # `on` trains it to think, and needs a teacher that shows its thinking
  output: trained
  cards: 3
  # lora: {rank: 16}               # the paper trains all weights
  # processes: 4                   # one a GPU
  # accelerate_config: fsdp.yaml   # all weights of an 8B model must be sharded
  sft:
    teacher: openai/gpt-5.4-mini   # our choice; name the strongest model that you can pay for
    learning_rate: 5.0e-6
    batch: 64
    epochs: 1
    # modes: [set, sampled]        # set this from the start if you may add darling later
  grpo:
    objectives: [set_reward]       # the baselines are quality and darling; for "no SFT", leave out `sft`
    learning_rate: 1.0e-6
    prompts: 12
    rollouts: 4
    steps: 600
  rewards:
    # The paper's is SciJudge-30B. Give the name and address under which you serve it.
    judge: {model: openai/SciJudge-30B, base_url: "http://127.0.0.1:8000/v1", concurrency: 64}
    grounding_weight: 0            # the paper's reward ignores grounding, and its model lost a third of it
  monitor:
    every: 25
    judge: openai/gpt-5.4-mini     # held out: it gives no reward

idea_sets:
  generators:                      # hf, because training teaches its labelled lines; vllm would ask for JSON
    - {model: hf/Qwen/Qwen3-8B, label: base, reasoning: off}
    - {model: hf/trained/sft, label: sft, reasoning: off}
    - {model: hf/trained/set_reward, label: set_reward, reasoning: off}
  modes: [set, sampled]
  cards: 3
  # Add `price: {input: ..., output: ...}`, per million tokens, for `plan` and `status` to show money.
  judges:
    - {model: openai/gpt-5.4-mini, concurrency: 16}

# A coding agent can test each claim. It runs model-written code: read docs/guides/execution.md first.
# execution:
#   command: [my-agent, --prompt-file, "{task}"]
#   environment: [PATH, AGENT_API_KEY]
