"""SFT on a teacher's sets. Only the reply counts in the loss."""

from datasets import Dataset
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from ...studies.errors import IdeatraceError
from .card_tokens import CardTokens
from .job import Reporter, TrainingJob
from .trainer_run import Recorder, arguments
from .weights import adapter, load_start, room

_IGNORED = -100


def train_sft(job: TrainingJob, reporter: Reporter) -> None:
    training, settings = job.training, job.training.sft
    assert settings
    config = SFTConfig(**arguments(job, settings, settings.batch), num_train_epochs=settings.epochs, max_length=None)
    model, tokenizer = load_start(job)
    examples = []
    for mode in training.sft_modes:
        # A set's first card is the one that was written without regard to others.
        cards = training.cards if mode == "set" else 1
        tokens = CardTokens(tokenizer, job.start, job.study.prompts, cards)
        for taught in job.taught:
            prompt, reply = tokens.prompt(taught.instance), tokens.reply(taught.cards[:cards], taught.reasoning)
            examples.append({"input_ids": prompt + reply, "labels": [_IGNORED] * len(prompt) + reply})
    fitting = [example for example in examples if len(example["input_ids"]) <= room(job, model)]
    if len(fitting) < len(examples):
        left_out = f"sft: {len(examples) - len(fitting):,} of {len(examples):,} examples pass the model's context"
        if not fitting:
            raise IdeatraceError(f"{left_out}; show fewer or shorter sources")
        reporter.say(f"{left_out}, and are left out.")
    trainer = SFTTrainer(
        model,
        config,
        train_dataset=Dataset.from_list(fitting),
        processing_class=tokenizer,
        peft_config=adapter(training.lora, model),
    )
    Recorder(job, reporter, settings.checkpoint_every, {"loss": "loss"}).train(trainer)
