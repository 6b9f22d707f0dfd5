"""vLLM as scoring_speed.py's peer. For each file of prompts named on standard input, it writes
beside it the seconds taken and the probabilities of Yes.
"""

import json
import math
import sys
import time
from pathlib import Path

from vllm import LLM, SamplingParams

if __name__ == "__main__":
    options, (yes, no) = json.loads(sys.argv[1])
    llm = LLM(enable_prefix_caching=True, max_model_len=2048, **options)
    asked = SamplingParams(
        max_tokens=1, temperature=0, logprob_token_ids=[yes, no], detokenize=False
    )
    for line in sys.stdin:
        path = Path(line.strip())
        prompts = [{"prompt_token_ids": ids} for ids in json.loads(path.read_text())]
        start = time.perf_counter()
        results = llm.generate(prompts, asked, use_tqdm=False)
        seconds = time.perf_counter() - start
        firsts = (result.outputs[0].logprobs[0] for result in results)
        scores = [1 / (1 + math.exp(first[no].logprob - first[yes].logprob)) for first in firsts]
        path.write_text(json.dumps([seconds, scores]))
        print("answered", flush=True)
