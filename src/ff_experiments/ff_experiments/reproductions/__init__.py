"""The papers' experiments, and our own."""

MODULES = {
    "ablations": "ablations",
    "cpg-search": "miller.cpg_search",
    "cpg-transfer": "miller.cpg_transfer",
    "cpg-robot": "miller.cpg_robot",
    "learning": "tani.learning",
    "pb-map": "tani.pb_map",
    "pick-and-place": "pick_and_place",
    "recombination": "tani.recombination",
    "situated": "tani.situated",
    "switching": "tani.switching",
    "towers": "towers",
}
"""The module of each name that `ffmodel reproduce` takes. Each has `run(Request) -> Outcome`."""
