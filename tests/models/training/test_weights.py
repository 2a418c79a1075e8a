import peft
import torch
from torch.distributed.fsdp import fully_shard

from ideatrace.models.training.weights import shard_on_loading


def test_a_sharded_model_takes_its_adapter_back_from_a_checkpoint():
    model = peft.get_peft_model(torch.nn.Sequential(torch.nn.Linear(4, 4)), peft.LoraConfig(r=2, target_modules=["0"]))
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    try:
        fully_shard(model, mesh=torch.distributed.init_device_mesh("cpu", (1,)))
        stored = {name: weights + 1 for name, weights in peft.get_peft_model_state_dict(model).items()}
        shard_on_loading(model)
        peft.set_peft_model_state_dict(model, stored)
        torch.testing.assert_close(peft.get_peft_model_state_dict(model), stored)
    finally:
        torch.distributed.destroy_process_group()
