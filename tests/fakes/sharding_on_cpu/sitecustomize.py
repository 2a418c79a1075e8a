"""On PYTHONPATH, lets training's processes use torch's real FSDP over gloo. accelerate shards only on a GPU."""

import os

if "LOCAL_RANK" in os.environ:
    from accelerate.state import AcceleratorState, DistributedType, PartialState
    from trl.trainer.grpo_trainer import GRPOTrainer

    from ideatrace.models.training.grpo import CardTrainer

    begin = AcceleratorState.__init__

    def begin_sharded(self, *arguments, fsdp_plugin=None, **named):
        begin(self, *arguments, fsdp_plugin=fsdp_plugin, **named)
        if fsdp_plugin:
            self.fsdp_plugin = fsdp_plugin
            self.distributed_type = PartialState._shared_state["distributed_type"] = DistributedType.FSDP

    AcceleratorState.__init__ = begin_sharded
    # Rollouts as on a GPU.
    CardTrainer._generate_single_turn = GRPOTrainer._generate_single_turn
