"""Finding primitives with no labels and no count, beside peers that are told the count."""

import sys
import time
from typing import Any

import numpy as np

from benchmarks.labelled import VARIANTS, Labelled, labelled_sets
from benchmarks.peers import CLASPY_PYTHON, PEERS, Found
from ff_model.segmentation.clustering import find_primitives
from ff_model.segmentation.segmenter import Segment


def run() -> dict[str, Any]:
    """ARI and F1 of each method on each set. A peer gets its best run, by each score apart.

    Ours draws no random numbers below 2,000 segments, so every seed gives these figures.
    """
    peers = dict(PEERS)
    if not CLASPY_PYTHON.exists():
        print("Without claspy: run make bench to install it.", file=sys.stderr)
        del peers["claspy"]
    rows, seconds = [], dict.fromkeys(["ffmodel", *peers], 0.0)
    sets = labelled_sets()
    _ours(sets["demo"][0])  # Compiles.
    for name, parts in sets.items():
        scores = {}
        for method, find in ({"ffmodel": lambda data: [_ours(data)]} | peers).items():
            began = time.process_time()
            found = [list(find(part)) for part in parts]
            seconds[method] += (time.process_time() - began) / len(found[0])
            best = [
                np.max([p.score(f) for f in runs], 0) for p, runs in zip(parts, found, strict=True)
            ]
            scores[method] = np.mean(best, axis=0)
        for variant, vary in VARIANTS.items():
            varied = [vary(part) for part in parts]
            scores[f"ffmodel, {variant}"] = np.mean([v.score(_ours(v)) for v in varied], axis=0)
        rows += [
            {"set": name, "method": method, "ari": round(ari, 2), "f1": round(f1, 2)}
            for method, (ari, f1) in scores.items()
        ]
    fastest = min(seconds["hmmlearn"], seconds["ruptures"])
    times = {
        f"{method}_s": round(seconds[method], 2) for method in ("ffmodel", "hmmlearn", "ruptures")
    }
    return {"rows": rows, **times, "ratio": round(fastest / seconds["ffmodel"], 1)}


def _ours(data: Labelled) -> Found:
    segmenter, takes = find_primitives(data.recordings)
    return [
        [
            Segment(take.kept[start], take.kept[end], primitive)
            for start, end, primitive in take.labelled(segmenter.label(take.descriptors))
        ]
        for take in takes
    ]
