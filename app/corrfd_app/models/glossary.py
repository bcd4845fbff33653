"""The window's terms and the engine's stages in plain words, for tooltips."""

TERMS = {
    "patch": "Patch: the part of the frame around the target, which the tracker searches.",
    "filter": "Filter: a small picture of weights. It slides over the image, and answers high where it fits.",
    "surface": "Surface: the filter's answer at every position. A peak marks a match.",
    "spectrum": "Spectrum: how strong each frequency is. Coarse detail is in the middle, and fine outside.",
    "mean face": "The mean of the training faces that this filter answers most strongly.",
    "tracker PSR": (
        "Tracker PSR, or peak-to-sidelobe ratio: by how many deviations the peak of one target's own filter "
        "stands above the rest of its patch. It falls when the target is covered."
    ),
    "detector PSR": (
        "Detector PSR: the same ratio for a peak of the bank, against its surface over the whole frame. "
        "It cannot be compared with a tracker's."
    ),
    "pyramid": "Pyramid: the frame at several sizes, so that a filter of one size finds faces of all.",
    "channels": "Channels: the pyramid turned into a few maps, such as of edges, that light changes little.",
    "bank": "Bank: all the detector's filters, correlated with the whole frame by Fourier transforms.",
    "peaks": "Peaks: the local maxima of the surfaces. Each is a candidate face.",
    "verifier": "Verifier: a small net that looks closely at each peak, and rejects those that are no face.",
    "trackers": "Trackers: one filter for each target, which learns its looks and follows it.",
}


def tooltip(*terms: str) -> str:
    """The explanations of some terms, as paragraphs that Qt wraps."""
    return "".join(f"<p>{TERMS[term]}</p>" for term in terms)
