"""`ideatrace train`: teacher-written sets, SFT, then GRPO for each objective."""
