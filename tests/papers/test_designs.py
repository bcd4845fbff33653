import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.errors import InputError
from corrfd.papers.comparison import compare_designs
from corrfd.papers.designs import CONSTRAINED, DESIGNS, correlate, design_filter, noise_power, preprocess

SIDE = 32
seeds = st.integers(0, 2**32 - 1)


def views(seed, count=5):
    """Noisy views of one smooth target."""
    rng = np.random.default_rng(seed)
    target = cv2.resize(rng.uniform(40, 200, (8, 8)), (SIDE, SIDE))
    return np.array([preprocess(target + rng.uniform(-20, 20, target.shape)) for _ in range(count)])


def outputs(images, taps):
    return np.array([correlate(image, taps) for image in images])


def energy(images, taps):
    return (outputs(images, taps) ** 2).sum()


def noise_variance(taps):
    return (taps * np.fft.irfft2(np.fft.rfft2(taps) * noise_power(taps.shape))).sum()


def desired(sigma):
    y, x = np.mgrid[:SIDE, :SIDE] - SIDE // 2
    return np.exp(-(x**2 + y**2) / sigma**2)


@given(seeds, st.sampled_from(CONSTRAINED))
def test_constrained_designs_give_one_on_every_image(seed, name):
    images = views(seed)
    assert outputs(images, design_filter(name, images))[:, SIDE // 2, SIDE // 2] == pytest.approx(1, abs=1e-3)


@given(seeds)
def test_each_constrained_design_is_best_by_its_own_measure(seed):
    images = views(seed)
    taps = {name: design_filter(name, images) for name in CONSTRAINED}
    assert min(taps, key=lambda name: np.linalg.norm(taps[name])) == "sdf"
    assert min(taps, key=lambda name: noise_variance(taps[name])) == "mvsdf"
    assert min(taps, key=lambda name: energy(images, taps[name])) == "mace"


def test_otf_trades_noise_for_energy_between_mvsdf_and_mace():
    images = views(0)
    path = [design_filter("otf", images, alpha=alpha) for alpha in (0, 0.5, 0.9, 0.99, 1)]
    assert (np.diff([energy(images, taps) for taps in path]) < 0).all()
    assert (np.diff([noise_variance(taps) for taps in path]) > 0).all()
    assert path[0] == pytest.approx(design_filter("mvsdf", images), abs=1e-4)
    assert path[-1] == pytest.approx(design_filter("mace", images), abs=1e-4)


@given(seeds)
def test_each_unconstrained_design_has_the_highest_peak_for_its_own_cost(seed):
    images = views(seed)
    taps = {name: design_filter(name, images, regulariser=1e-7) for name in DESIGNS}

    def best(cost):
        return max(taps, key=lambda name: (taps[name] * images.mean(axis=0)).sum() ** 2 / cost(taps[name]))

    assert best(lambda h: (h**2).sum()) == "matched"
    assert best(lambda h: energy(images, h)) == "umace"
    assert best(lambda h: outputs(images, h).var(axis=0).sum()) == "mach"


@given(seeds)
def test_mosse_has_the_least_squared_error(seed):
    images = views(seed)
    errors = {
        name: ((outputs(images, design_filter(name, images, regulariser=1e-7)) - desired(2)) ** 2).sum()
        for name in DESIGNS
    }
    assert min(errors, key=errors.get) == "mosse"


def test_asef_is_the_mean_of_exact_filters():
    images = views(1)
    exact = [design_filter("mosse", image[None], sigma=3, regulariser=1e-9) for image in images]
    assert correlate(images[0], exact[0]) == pytest.approx(desired(3), abs=1e-3)
    asef = design_filter("ASEF", images, sigma=3, regulariser=1e-9)
    assert asef == pytest.approx(np.mean(exact, axis=0), abs=1e-3)


@pytest.mark.parametrize("name", DESIGNS)
def test_repeated_and_flat_images_give_finite_filters(name):
    assert np.isfinite(design_filter(name, np.repeat(views(0, 1), 3, axis=0))).all()
    assert not design_filter(name, preprocess(np.full((SIDE, SIDE), 77))[None]).any()


def test_preprocessing_ignores_gain_and_fades_to_the_edge():
    patch = np.random.default_rng(0).uniform(0, 100, (SIDE, SIDE))
    assert preprocess(2 * patch + 1) == pytest.approx(preprocess(patch), abs=1e-6)
    assert preprocess(patch)[0].std() < 0.1 * preprocess(patch)[SIDE // 2].std()


@pytest.mark.parametrize(
    ("name", "images", "options", "cause"),
    [
        ("wiener", np.ones((1, 8, 8)), {}, "one of matched"),
        ("sdf", np.ones((8, 8)), {}, "shape"),
        ("sdf", np.full((1, 8, 8), np.nan), {}, "finite"),
        ("otf", np.ones((1, 8, 8)), {"alpha": 2}, "alpha"),
    ],
)
def test_bad_arguments_are_named(name, images, options, cause):
    with pytest.raises(InputError, match=cause):
        design_filter(name, images, **options)


def test_comparison_finds_a_planted_shift_with_every_design(demo):
    grey, (box, *_) = demo
    rng = np.random.default_rng(0)
    frames = [cv2.add(grey, rng.integers(0, 12, grey.shape, np.uint8)) for _ in range(5)]
    results = {o.design: o for o in compare_designs(frames[1:], [box] * 4, frames[0], box.shifted(6, -8))}
    assert tuple(results) == DESIGNS
    for result in results.values():
        assert result.peak == pytest.approx(box.centre, abs=0.04 * box.h)
        assert result.error == pytest.approx(10, abs=0.04 * box.h)
    assert results["mosse"].psr > 2 * results["matched"].psr


def test_comparison_needs_a_box_for_each_frame(demo):
    grey, (box, *_) = demo
    with pytest.raises(InputError, match="one box for each"):
        compare_designs([grey, grey], [box], grey, box)
