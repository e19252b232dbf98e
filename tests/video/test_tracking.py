"""Staying on one face, in scenes made from two photographs."""

import numpy as np
import pytest

from analysis.video import tracking
from analysis.video.demo import portrait
from analysis.video.tracking import Tracker
from tests.video.clips import frame_of, scene


def paths(networks, pictures):
    """For each person, how far across the picture they are in each frame in which they are seen."""
    tracker = Tracker(networks)
    seen = [tracker.step(frame_of(picture, n / 30)) for n, picture in enumerate(pictures)]
    return [
        {n: f.region.x for n, faces in enumerate(seen) for f in faces if f.track in person.tracks}
        for person in tracker.finish()
    ]


def test_a_face_that_leaves_is_missing_and_is_found_at_once_on_its_return(networks):
    (path,) = paths(
        networks, [scene(astronaut=150)] * 3 + [scene()] * 3 + [scene(astronaut=480)] * 3
    )
    assert path == pytest.approx({0: 150, 1: 150, 2: 150, 6: 480, 7: 480, 8: 480}, abs=10)


def test_a_cut_to_someone_else_in_the_same_place_is_another_person(networks):
    first, second = paths(
        networks, [scene(astronaut=320)] * 3 + [scene(hopper=320)] * 3 + [scene(astronaut=320)] * 3
    )
    assert (list(first), list(second)) == ([0, 1, 2, 6, 7, 8], [3, 4, 5])


def test_two_people_who_swap_places_keep_their_numbers(networks):
    before, after = scene(astronaut=200, hopper=440), scene(astronaut=440, hopper=200)
    first, second = paths(networks, [before] * 2 + [after] * 2)
    assert list(first.values()) == pytest.approx([200, 200, 440, 440], abs=15)
    assert list(second.values()) == pytest.approx([440, 440, 200, 200], abs=15)


@pytest.mark.parametrize(("still", "passing"), [("astronaut", "hopper"), ("hopper", "astronaut")])
def test_someone_who_passes_in_front_does_not_take_the_track(networks, still, passing):
    places = range(120, 521, 10)
    walker, sitter, *_ = paths(networks, [scene(**{still: 320, passing: x}) for x in places])
    assert all(abs(x - 320) < 25 for x in sitter.values())
    assert all(abs(x - places[n]) < 25 for n, x in walker.items())
    assert 20 not in sitter
    assert 40 in sitter.keys() & walker.keys()


def test_a_small_face_in_a_large_picture_is_found_in_the_first_frame(networks):
    (path,) = paths(networks, [portrait(size=(1920, 1080), zoom=1.2, centre=(0.8, 0.3))])
    assert path == pytest.approx({0: 1536}, abs=15)


def with_noise(pictures):
    rng = np.random.default_rng(0)
    return [rng.normal(picture, 2).clip(0, 255).astype(np.uint8) for picture in pictures]


def test_an_empty_view_is_searched_once_while_only_noise_changes(networks, monkeypatch):
    views, detect = [], networks.detect
    monkeypatch.setattr(networks, "detect", lambda f, view: views.append(view) or detect(f, view))
    assert paths(networks, with_noise([scene()] * 20)) == []
    assert len(views) == len(set(views)) > 1


@pytest.mark.parametrize("log_odds", [-0.5, 0.5])
def test_a_view_in_doubt_is_searched_in_every_frame(networks, monkeypatch, log_odds):
    searched = []
    monkeypatch.setattr(
        networks, "detect", lambda f, _: (searched.append(f.time_s) or [], log_odds)
    )
    paths(networks, [scene()] * 5)
    assert len(set(searched)) == 5


@pytest.mark.parametrize("light", [1, 0.25])
def test_a_face_that_fades_in_is_found_as_soon_as_if_nothing_were_skipped(
    networks, monkeypatch, light
):
    empty, face = scene(), scene(astronaut=320)
    shares = np.linspace(0, 0.6, 40)
    pictures = with_noise(light * (share * face + (1 - share) * empty) for share in shares)
    (found,) = paths(networks, pictures)
    monkeypatch.setattr(tracking, "_CLEARLY_EMPTY", -np.inf)
    assert [found] == paths(networks, pictures)
    assert 0 < min(found) < 39


def test_half_a_face_is_not_measured(networks):
    seen = set().union(*paths(networks, [scene(astronaut=x) for x in range(80, -1, -8)]))
    assert 0 in seen
    assert 10 not in seen


def test_likeness_is_high_for_one_person_and_low_for_two(networks):
    pictures = scene(astronaut=320), portrait(tilt=20, furrow=0.2) // 2, scene(hopper=320)
    first, again, other = (Tracker(networks).step(frame_of(p))[0].look for p in pictures)
    assert first @ other < 0.5 < 0.9 < first @ again
