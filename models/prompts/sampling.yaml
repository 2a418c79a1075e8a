# How each kind of call is sampled where the study file does not say, by provider. A study pins this file.
# A `_per_item` number is added to its cap for each item that the reply is to hold.
# The large caps leave a reasoning model room to think first. An `hf` judge writes nothing, so it takes no setting.
# A judge's unusable reply is asked for again at `retry_temperature`.
judge:
  openai: {temperature: 0, retry_temperature: 0.7}
  vllm: {temperature: 0, retry_temperature: 0.7}
card_judge:
  openai: {temperature: 0, retry_temperature: 0.7, max_tokens: 3600}
  vllm: {temperature: 0, retry_temperature: 0.7, max_tokens: 3600}
entities:
  openai: {max_tokens: 2000}
  vllm: {max_tokens: 2000}
  hf: {temperature: 0, field_tokens_per_item: 10}
queries:
  openai: {}
  vllm: {}
  hf: {temperature: 0, field_tokens_per_item: 16}
gold:
  openai: {max_tokens: 3600}
  vllm: {max_tokens: 3600}
  hf: {temperature: 0, sentences: 2, field_tokens: 200}
suggestions:
  openai: {max_tokens: 2000, max_tokens_per_item: 120}
  vllm: {max_tokens_per_item: 120}
  hf: {}
plan:
  openai: {max_tokens: 6000}
  vllm: {max_tokens: 6000}
  hf: {temperature: 0.5, top_p: 0.9, field_tokens: 150, cut_fields: true}
