from dataclasses import replace

import numpy as np
import pytest

from analysis import InputError
from analysis.epochs import resampling
from analysis.protocols.contrast import prepare_contrast
from analysis.protocols.settings import ContrastSettings
from analysis.recording import Scale
from tests.deception.studies import changed, genuine, half_as_long, losing_frames, recording, small

ROW_3 = np.arange(16) == 1


def prepared(study, **parameters):
    return prepare_contrast(study, ContrastSettings(**parameters))


def test_a_ramp_is_resampled_on_its_own_clock():
    ramp = recording(np.arange(50) / 25, fps=25)
    np.testing.assert_allclose(resampling.resample(ramp, ["AU04"])[:58, 0], np.arange(58) / 30)


def test_a_clock_rounded_to_milliseconds_changes_no_value():
    exact = recording(np.random.default_rng(0).random(300))
    rounded = replace(exact, signals=exact.signals.set_axis(exact.times.round(3)))
    np.testing.assert_array_equal(resampling.resample(rounded, ["AU04"]), exact.signals)


def test_a_hole_in_the_clock_is_a_gap_and_later_frames_keep_their_times():
    whole = recording(np.arange(90.0))
    holed = replace(whole, signals=whole.signals.drop(whole.signals.index[30:60]))
    expected = np.where(np.arange(90) // 30 == 1, np.nan, np.arange(90))
    np.testing.assert_allclose(resampling.resample(holed, ["AU04"])[:, 0], expected)
    assert holed.coverage == pytest.approx(2 / 3)


def test_a_variable_rate_is_no_gap():
    times = np.concatenate([np.arange(120) / 60, 2 + np.arange(30) / 15])
    varying = replace(recording(times), signals=recording(times).signals.set_axis(times))
    assert varying.coverage == 1
    assert not np.isnan(resampling.resample(varying, ["AU04"])).any()


@pytest.mark.parametrize(
    ("scale", "full"), [(Scale.UNIT, 1), (Scale.PERCENT, 100), (Scale.FACS, 5)]
)
def test_action_units_are_brought_to_one_scale_and_pose_is_not(scale, full):
    filmed = recording([[full, 20]] * 3, channels=["AU04", "yaw"], scale=scale)
    assert resampling.resample(filmed, ["AU04", "yaw"])[0].tolist() == [5, 20]


def test_half_a_second_is_bridged_and_more_takes_the_median():
    x = np.array([0, *[np.nan] * 15, 16, *[np.nan] * 16, 1])
    assert resampling.fill_gaps(x[:, None])[:, 0].tolist() == [*range(17), *[1] * 17]


def test_gaps_are_filled_as_numpy_fills_each_channel_alone():
    rng = np.random.default_rng(0)
    x = rng.random((200, 5))
    x[[0, 1, 40, 41, 43, 199], :3] = x[100:120, 1:3] = x[:, 4] = np.nan
    expected, frames = x.copy(), np.arange(200)
    for channel, known in enumerate(~np.isnan(x.T[:3])):
        expected[:, channel] = np.interp(frames, frames[known], x[known, channel])
    expected[100:120, 1:3] = np.nanmedian(x[:, 1:3], axis=0)
    np.testing.assert_allclose(resampling.fill_gaps(x), expected, rtol=1e-14)


def test_recordings_are_cut_to_the_shortest_and_the_cut_is_reported():
    contrast = prepared(half_as_long(small()))
    assert contrast.signals.shape == (16, 180, 6)
    assert "8 of 16 recordings were cut to their first 6.0 s" in contrast.study.notes[-1]


def test_a_recording_under_half_the_median_length_is_left_out():
    contrast = prepared(changed(small(), ROW_3, lambda signals: signals.iloc[:100]))
    assert contrast.span_s == 12
    assert [(out.row, out.reason) for out in contrast.study.left_out] == [
        (3, "under half the median length")
    ]


def test_a_recording_with_little_face_is_left_out_with_advice():
    dark = changed(
        small(), ROW_3, lambda signals: signals.mask(signals.index.to_series() > 5, axis=0)
    )
    (out,) = prepared(dark).study.left_out
    assert out.row == 3 and "rotation and lighting" in out.reason


def test_partners_share_their_gaps():
    study = losing_frames(small(), seed=0)
    missing = prepared(study).missing
    own = np.array([~each.face_found for each in study.recordings])
    np.testing.assert_array_equal(missing[0::2], own[0::2] | own[1::2])
    np.testing.assert_array_equal(missing[0::2], missing[1::2])


def test_without_partners_both_conditions_lose_as_much():
    contrast = prepared(losing_frames(small(paired=False, participants=20), seed=0))
    lost = contrast.missing.mean(axis=1)
    assert lost[contrast.truth].mean() == pytest.approx(lost[~contrast.truth].mean(), abs=0.03)


def test_absent_and_flat_channels_are_named():
    study = changed(small(), ROW_3, lambda signals: signals.drop(columns="AU06"))
    contrast = prepared(
        changed(study, [True] * 16, lambda signals: signals.assign(AU09=signals.AU04 * 0))
    )
    assert "AU06" not in contrast.channels
    assert contrast.study.notes[-2:] == (
        "Not in every file, and so not used: AU06.",
        "These channels never move: AU09.",
    )


def test_include_and_exclude_compare_text_and_count_what_they_drop():
    contrast = prepared(small(), exclude="Participant= p001 ,P002", positive="Genuine ")
    assert len(contrast.groups) == 12 and len(contrast.study.left_out) == 4
    assert set(prepared(small(), include="participant=P001,P002,P003").groups) == {
        "P001",
        "P002",
        "P003",
    }


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"positive": "genuin"}, 'Did you mean "genuine"'),
        ({"positive": "FAKED"}, "Name two conditions"),
        ({"label": "conditon"}, 'no column "conditon"'),
        ({"exclude": "participant=7"}, 'no row has participant "7"'),
        ({"exclude": "participant="}, "column=label"),
        ({"exclude": "P001"}, "column=label"),
        ({"include": "participant=P001,P002"}, "too few participants: 2"),
        ({"span_s": 13}, "longest recording in study.csv lasts 12.00 s"),
        ({"span_s": 0.1}, "needs at least"),
        ({"spans": 3}, 'Did you mean "span_s"'),
    ],
)
def test_bad_parameters_name_the_remedy(parameters, message):
    with pytest.raises(InputError, match=message):
        prepared(small(), **parameters)


def test_one_condition_is_refused():
    study = small()
    with pytest.raises(InputError, match="needs two conditions"):
        prepared(study.without(study.matches("condition", "faked"), "gone"))


def test_every_24th_frame_is_too_few():
    with pytest.raises(InputError, match=r"row 3: the rate is 1\.25 frames a second"):
        prepared(changed(small(), ROW_3, lambda signals: signals.iloc[::24]))


def test_the_share_of_filled_frames_is_reported():
    contrast = prepared(losing_frames(small(), seed=0))
    assert any(
        f"{contrast.missing.mean():.1%} of the frames" in note for note in contrast.study.notes
    )


def test_losing_a_short_condition_points_to_span_s():
    study = small(paired=False, participants=10, n_genuine=3)
    with pytest.raises(InputError, match="set span_s"):
        prepared(changed(study, genuine(study), lambda signals: signals.iloc[:100]))


@pytest.mark.parametrize("spelling", ["1", "01", "1.0"])
@pytest.mark.parametrize("typed", [1, 1.0, "01"])
def test_a_numeric_label_finds_the_sheets_spelling(spelling, typed):
    study = small()
    coded = replace(study, table=study.table.assign(code=np.where(genuine(study), spelling, "2")))
    contrast = prepared(coded, label="code", positive=typed, negative=2)
    np.testing.assert_array_equal(contrast.truth, genuine(study))


def test_two_spellings_of_a_number_stay_apart():
    study = small()
    coded = replace(study, table=study.table.assign(code=np.resize(["1.1", "1.10"], 16)))
    assert prepared(coded, label="code", positive="1.10", negative="1.1").truth.sum() == 8
    with pytest.raises(InputError, match="no row has code"):
        prepared(coded, label="code", positive="01.1", negative="1.1")


def test_thinning_picks_whole_frames_and_keeps_a_hole():
    whole = recording(np.arange(120.0), fps=60)
    holed = replace(whole, signals=whole.signals.drop(whole.signals.index[40:100]))
    thinned = resampling.at_rate(holed, 20).signals["AU04"].to_numpy()
    np.testing.assert_array_equal(thinned[:14], np.arange(0, 40, 3))
    assert np.isnan(thinned[16:31]).all()
