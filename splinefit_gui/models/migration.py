"""Models saved in earlier formats, rewritten into the present one. They predict exactly as they did."""

from typing import Any

import numpy as np

from splinefit_gui.models.uncertainty import Scatter

Saved = dict[str, Any]


def _uncertainty_from_1(core: Saved, outputs: int) -> Saved | None:
    """Only splines knew their error. A blend took the mean over those of its members that did."""
    members = zip(core["members"], core["shares"], strict=True) if core["kind"] == "blend" else [(core, [1] * outputs)]
    known = [(member, share) for member, share in members if member.get("standard_error")]
    shares = np.array([share for _, share in known], float)
    if not known or not shares.sum(axis=0).all():
        return None
    shares /= shares.sum(axis=0)
    parts = [{"kind": "table", "table": member["standard_error"]} for member, _ in known]
    noises = np.array([member["noise"] for member, _ in known]) @ shares
    return {
        "spread": {"kind": "mixed", "parts": parts, "shares": shares.tolist()},
        "outputs": [Scatter(noise, gain=1.0).to_json() for noise in noises.tolist()],
    }


def _from_1(saved: Saved) -> Saved:
    support = saved["support"]
    regions = [{"kind": "cells", "count": support["cells"], **mask} for mask in support["masks"]]
    return {
        **saved,
        "version": 2,
        "dates": [],
        "support": {**support, "regions": regions, "switches": []},
        "uncertainty": _uncertainty_from_1(saved["core"], len(saved["outputs"])),
    }


def _from_2(saved: Saved) -> Saved:
    def without_codes(scales: list[Saved]) -> list[Saved]:
        return [{**scale, "codes": [], "is_clipped": False} for scale in scales]

    support = {**saved["support"], "scales": without_codes(saved["support"]["scales"]), "reaches": []}
    sides = {side: without_codes(saved[side]) for side in ("inputs", "outputs")}
    return {
        **saved,
        **sides,
        "version": 3,
        "support": support,
        "categories": {},
        "formulas": {},
        "where": "",
        "bounds": None,
    }


def _from_3(saved: Saved) -> Saved:
    return {**saved, "version": 4, "origin": None}


def migrated(saved: Saved) -> Saved:
    for step in (_from_1, _from_2, _from_3)[saved["version"] - 1 :]:
        saved = step(saved)
    return saved
