"""Times `dtype: int8` beside llama.cpp's Q8_0, for 1 and for 12 samples of one prompt. Exits with 1 if it is behind.

llama.cpp's figures are its best over the flags below. They time the model alone, on random tokens. Ours are of a real
prompt, and include tokenizing, sampling and decoding the text. Neither includes loading.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import torch
from generation import papers_filling
from gguf_file import write_q8_0
from workload import TOPIC, Workload, load, options

from ideatrace.models.hf import LocalModel
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.local.engine import shared_prefix
from ideatrace.stages.ideas.generation import IdeaPrompt
from ideatrace.studies.schema import Study

SAMPLES = (1, 12)
FLAGS = ("-fa on -kvu", "-fa off -kvu", "-fa on -kvu -ctk q8_0 -ctv q8_0", "-fa on -no-kvu", "-fa off -no-kvu")
# Being level allows for the drift between two timings.
LEAST_RATIO = {1: 0.95, 12: 1.0}
# For a number of samples, the prompt's tokens a second and the written ones.
Rates = dict[int, tuple[float, float]]


def theirs(programs: Path, file: Path, flags: str, prompt: int, written: int) -> Rates:
    threads, sizes = torch.get_num_threads(), ",".join(map(str, SAMPLES))
    context = max(SAMPLES) * (written + 1 + prompt * ("-no-kvu" in flags)) + prompt
    settings = f"-t {threads} -c {context} -pps -npp {prompt} -ntg {written} -npl {sizes} --output-format jsonl {flags}"
    command = [programs / "llama-batched-bench", "-m", file, *settings.split()]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    return {row["pl"]: (row["speed_pp"], row["speed_tg"]) for row in rows}


def ours(work: Workload, prompt: str, samples: int, written: int) -> tuple[float, float]:
    """Until every sample has its first token, and from then on."""
    model = LocalModel(work.spec, None, (work.model, work.chat.tokenizer))
    model.answer({"0": Request("Warm up.", (), Sampling(max_tokens=1))}, lambda *_: None)
    request, replies, begun = Request(prompt, (), Sampling(temperature=1, top_p=0.9, max_tokens=written)), [], {}
    start = time.perf_counter()
    model.answer(
        {f"{at:x}": request for at in range(samples)},
        lambda _, reply: replies.append(reply),
        lambda key, _: begun.setdefault(key, time.perf_counter()),
    )
    read, end = max(begun.values()), time.perf_counter()
    return replies[0].input_tokens / (read - start), sum(reply.output_tokens for reply in replies) / (end - read)


def show(name: str, rates: Rates) -> None:
    print(f"| {name} | {' | '.join(f'{rate:.1f}' for n in SAMPLES for rate in rates[n])} |", flush=True)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("programs", type=Path, help="the folder of llama-batched-bench and llama-quantize")
    parser.add_argument("file", type=Path, help="the model in Q8_0, which is written if it is not there")
    parser.add_argument("--flags", action="append", help="for llama.cpp, in place of all those that are known to help")
    parser.add_argument("--prompt", type=int, default=1024, help="its tokens")
    parser.add_argument("--written", type=int, default=64, help="tokens of each sample")
    parser.set_defaults(model="hf/HuggingFaceTB/SmolLM2-1.7B-Instruct", dtype="int8")
    arguments = parser.parse_args()
    work, written = load(arguments), arguments.written
    if not arguments.file.exists():
        write_q8_0(work.spec, arguments.file, arguments.programs / "llama-quantize")
    template = IdeaPrompt(Study(name="benchmark"), work.spec)
    prompt = template.showing(TOPIC, papers_filling(work, template, arguments.prompt))

    print(f"| Tokens a second | {' | '.join(f'{kind}, {n}' for n in SAMPLES for kind in ('Prompt', 'Written'))} |")
    show("Ours", own := {n: ours(work, prompt, n, written) for n in SAMPLES})
    with patch.object(shared_prefix, "_FREE_TOKENS", 0):
        print(f"| Ours, guessing no tokens | | {ours(work, prompt, 1, written)[1]:.1f} | | |", flush=True)
    tried = []
    for flags in arguments.flags or FLAGS:
        tried.append(theirs(arguments.programs, arguments.file, flags, len(work.chat.prompt(prompt)), written))
        show(f"llama.cpp {flags}", tried[-1])
    behind = []
    for n in SAMPLES:
        for at, kind in enumerate(("prompt", "written")):
            ratio = own[n][at] / max(rates[n][at] for rates in tried)
            print(f"{kind} tokens at {n}: {ratio:.2f} times llama.cpp's best")
            behind += [f"{kind} tokens at {n}"] * (ratio < LEAST_RATIO[n])
    if behind:
        sys.exit(f"behind llama.cpp: {', '.join(behind)}")


if __name__ == "__main__":
    main()
