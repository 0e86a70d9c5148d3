import msgspec
import numpy as np
import pytest

from dronespot import NO_TRACK, ModelError
from dronespot.core.card import ScorerWeights
from dronespot.core.homography import STILL
from dronespot.core.model_file import ModelFile
from dronespot.scoring.features import Features
from dronespot.scoring.scorer import SCAN_ONLY, Scorer
from dronespot.scoring.scores import TrackScores
from tests.detection.examples import measured

# It flies as the motion says, and is a drone as the verifier's last frames say.
PLAIN = ScorerWeights(("motion_recent", "verifier"), ((), (), ()), ((1, 0), (0, 1), (0, 0)))


def followed(frames, weights=PLAIN, look_alikes=True, confirmed=True):
    card = msgspec.structs.replace(ModelFile.open("default").card, threshold=0.7)
    scores, results = TrackScores(card, Scorer(weights), look_alikes), []
    for index, frame in enumerate(frames):
        found = measured([0, 0, 9, 9], **frame)
        scores.advance(index / 30, STILL, [7] if index else [])
        results.append(scores.score(found, [7], scores.measure(found, [7]), np.array([confirmed])))
    return results


def test_the_scorer_follows_its_formula():
    weights = ScorerWeights(
        ("size", "age"), ((1,), (-1,), (0.5,)), ((1, 0), (0, 2), (3, -1), (0, 1))
    )
    features = np.zeros((1, len(Features._fields)))
    features[0, [Features._fields.index(name) for name in weights.features]] = 2, 1
    flies, sought = 1 / (1 + np.exp([-(2 + 3 * np.tanh(1.5)), -(2 - np.tanh(1.5) + 1)]))
    assert Scorer(weights)(features)[0] == pytest.approx(
        [flies, flies * sought, flies * (1 - sought)]
    )


@pytest.mark.parametrize("damage", [{"features": ("colour",)}, {"output": ((1, 0),)}])
def test_a_scorer_that_does_not_fit_is_refused(damage):
    with pytest.raises(ModelError, match="scorer"):
        Scorer(msgspec.structs.replace(PLAIN, **damage))


def test_a_model_without_a_verifier_keeps_its_own_scores_pooled():
    results = followed([{"score": 0.3}, {"score": 0.5}], SCAN_ONLY, look_alikes=False)
    assert [found.scores[0] for found in results] == pytest.approx([0.3, 0.4])


def test_what_flies_is_unknown_until_its_looks_say_more():
    frames = [{"motion": 6, "logits": 0}] * 5 + [{"motion": 6, "logits": (6, -6, -6, -6)}] * 10
    results = followed(frames)
    assert [(*found.labels, *found.tracks) for found in results[4::10]] == [
        ("unknown", 1),
        ("drone", 1),
    ]
    assert followed(frames, look_alikes=False)[4].scores == pytest.approx(0.5, abs=0.01)


def test_a_look_alike_is_named_by_all_of_its_frames():
    frames = [{"motion": 6, "logits": (-5, 0, 6, 0)}] * 20 + [{"motion": 6, "logits": (4, 4, 0, 0)}]
    assert followed(frames)[-1].labels.tolist() == ["airplane"]


def test_a_label_does_not_flicker():
    drone, bird = ({"motion": 6, "logits": (n, -n, -8, -8)} for n in (4, -4))
    results = followed(([drone] * 10 + [bird] * 6) * 5)
    assert {found.labels[0] for found in results} == {"drone"}
    assert min(found.scores[0] for found in results) >= 0.7


@pytest.mark.parametrize(
    ("motion", "confirmed", "id_"), [(6, True, 1), (6, False, NO_TRACK), (0, True, NO_TRACK)]
)
def test_an_id_takes_a_confirmed_track_and_the_threshold(motion, confirmed, id_):
    assert followed([{"motion": motion}] * 30, confirmed=confirmed)[-1].tracks.tolist() == [id_]


@pytest.mark.parametrize(
    ("name", "column"), [("verifier", 1), ("expert", 1), ("objectness", 0), ("motion", 0)]
)
def test_stronger_evidence_never_lowers_the_shipped_scorers_score(name, column):
    scorer = Scorer(ModelFile.open("default").card.scorer)
    features = np.random.default_rng(0).normal(0, 3, (1000, len(Features._fields)))
    stronger = features + (np.array(Features._fields) == name)
    assert (scorer(stronger)[:, column] >= scorer(features)[:, column]).all()
