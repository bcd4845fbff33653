"""Reproduce Teli's dissertation: the experiments of chapters 5, 6 and 7."""

from pathlib import Path
from typing import Any

import numpy as np
from harness import cached, parse_options, plot, print_table
from teli_scenes import FILTERS, by_number_of_filters, chapter_7, shipped_banks, single_faces, tracking_frames
from teli_studio import BANK, OFFSETS, SIZES, chapter_5

TABLE_5_1 = (78.8, 72.4, 87.6, 95.2, 96.4, 97.2)
TABLE_5_10 = (0.0, 0.4, 8.8, 2.8, 2.4, 9.2, 38.8, 81.2, 85.2, 62.4, 38.4, 29.2, 18.8)
# Some rows of tables 5.2 to 5.7: the test faces' octave, and the accuracy.
TABLES_5_2_TO_5_7 = {
    16: {3.7: 28.4, 3.8: 52.8, 3.9: 70.8, 4.0: 91.2, 4.08: 72, 4.16: 62.8, 4.24: 40.8, 4.32: 28.8},
    32: {4.7: 10.4, 4.8: 34.4, 4.9: 62, 5.0: 77.6, 5.08: 64.8, 5.17: 48.4, 5.25: 28},
    48: {5.39: 41.2, 5.49: 76.4, 5.58: 87.6, 5.67: 78.4, 5.75: 61.2},
    64: {5.85: 73.2, 5.93: 91.2, 6.0: 95.2, 6.06: 93.2, 6.13: 87.6},
    80: {6.2: 93.6, 6.26: 96, 6.32: 96.4, 6.37: 95.2, 6.42: 94},
    96: {6.49: 94.8, 6.58: 97.2, 6.65: 96.8},
}
# The highest peak, any of 39, both at random, then Viola and Jones's best box and any of its boxes.
CHAPTER_6 = {
    "stills": ("2.62", "70.54", "0.05", "3.19", "76.64", "87.31"),
    "video": ("14.59", "84.07", "0.42", "6.39", "76.98", "86.24"),
}


def report_chapter_5(results: dict[str, Any], plots: Path) -> None:
    """Print and plot the experiments on scale beside Teli's figures."""
    curves = [results["fall_off"][str(size)] for size in SIZES]
    rows = [["Teli", *TABLE_5_1], ["here", *(curve[OFFSETS.index(0)] for curve in curves)]]
    title = "Table 5.1, with {} training and {} test faces".format(*results["counts"])
    print_table(title, ["eye distance", *map(str, SIZES)], rows)
    rows = [[size, *curve] for size, curve in zip(SIZES, curves, strict=True)]
    print_table("Fall-off, by octaves from the trained size", ["eye distance", *map(str, OFFSETS)], rows)
    rows = [
        ["best single size", max(TABLE_5_10), max(results["each"])],
        ["one filter from mixed sizes", 84.0, results["unprocessed"]],
        ["bank, winner by PSR", 95.2, results["best"]],
    ]
    print_table("Tables 5.10 and 5.11, on faces of mixed size", ["", "Teli", "here"], rows)
    print_table("Section 5.5", ["", "located (%)", "ms"], [[n, *r] for n, r in results["timings"].items()])

    axes = (
        ("test faces' eye distance (octaves)", "located (%)"),
        ("filter's eye distance (px)", "mixed faces located (%)"),
    )
    with plot(plots / "teli-scale.png", *axes) as (fall_off, mixed):
        for size, curve in zip(SIZES, curves, strict=True):
            (line,) = fall_off.plot(np.log2(size) + OFFSETS, curve, label=f"{size} px")
            fall_off.plot(*zip(*TABLES_5_2_TO_5_7[size].items(), strict=True), ".:", color=line.get_color())
        fall_off.plot([], [], "k.:", label="Teli")
        mixed.plot(BANK, results["each"], "C0o-", label="one filter")
        mixed.plot(BANK, TABLE_5_10, "C0.:", label="one filter, Teli")
        mixed.axhline(results["best"], color="C1", label="bank")
        mixed.axhline(95.2, color="C1", linestyle=":", label="bank, Teli")


def report_chapter_6(results: dict[str, Any], plots: Path) -> None:
    """Print and plot accuracy against the number of peaks taken, beside Teli's figures."""
    rows = []
    axes = [("highest peaks taken", f"{name} with a hit (%)") for name in results]
    with plot(plots / "teli-filters.png", *axes) as panels:
        for panel, (name, result) in zip(panels, results.items(), strict=True):
            bank, chance, published = result["bank"], result["random"], CHAPTER_6[name]
            rows.append([f"{name}, Teli", *published])
            ours = bank[0], bank[-1], chance[0], chance[-1], *result["viola_jones"]
            rows.append([f"{name}, {result['count']} here", *ours])
            for curve, ends, label in ((bank, published[:2], "bank"), (chance, published[2:4], "random")):
                (line,) = panel.plot(range(1, FILTERS + 1), curve, label=label)
                stars = (1, FILTERS), list(map(float, ends)), "*"
                panel.plot(*stars, color=line.get_color(), label=f"{label}, Teli")
            panel.axhline(result["viola_jones"][0], color="C2", label="Viola-Jones, best box")
    heads = ["", "highest peak", "any of 39", "1 at random", "39 at random", "Viola-Jones, best", "any"]
    print_table("Chapter 6", heads, rows)


def main() -> None:
    """Run the steps that are not cached, print the tables and draw the plots."""
    options = parse_options(__doc__)
    data, work, peer = options.data, options.work, options.haar_python
    shipped = cached(work / "shipped.json", lambda: shipped_banks(data))
    print_table("Best box is the face (%)", ["", "test/studio", "at mixed sizes", "ms at 512×512"], shipped)
    report_chapter_5(cached(work / "chapter-5.json", lambda: chapter_5(data)), options.plots)

    stills = cached(
        work / "stills.json", lambda: by_number_of_filters(single_faces(data / "test/wild"), peer)
    )
    video = cached(work / "video.json", lambda: by_number_of_filters(list(tracking_frames(data)), peer))
    report_chapter_6({"stills": stills, "video": video}, options.plots)

    door = cached(work / "chapter-7.json", lambda: chapter_7(data, peer))
    rows = [
        ["two filters, trained on whole frames", 81.5, door["whole"]],
        ["two filters, trained and run like the general bank", "", door["patches"]],
        ["the general bank", "", door["teli"]],
        ["Viola-Jones", 69.4, door["peer"]],
    ]
    title = f"Chapter 7: {door['faces']} training faces, {door['frames']} test frames"
    print_table(title, ["", "Teli", "here"], rows)


if __name__ == "__main__":
    main()
