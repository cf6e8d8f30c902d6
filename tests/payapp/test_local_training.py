from datetime import date

import pytest

from kit.payapp.local.masking import mask
from kit.payapp.notes.events import Effect, Reading
from training.examples import NOTES, VALIDATION, Wording, examples, read_wordings
from training.scoring import Score, score, threshold

DAY = date(2026, 9, 21)
THREE = Wording("{id} and {twin} were voided on {date}; {other} stands.", "progress", Effect.VOIDED, "hard")


def test_each_record_in_a_wording_gets_its_own_question_and_answer():
    made = examples([THREE])
    assert [(each.effect, each.day) for each in made] == [(Effect.VOIDED, DAY)] * 2 + [(Effect.NONE, None)]
    assert mask(made[2].question).text.endswith("; measurement X stands.")


def test_no_validation_wording_is_trained_on_under_any_desk():
    def sentences(paths):
        return {wording.text.split(": ", 1)[1].lower() for wording in read_wordings(paths)}

    assert not sentences(NOTES.glob("*.jsonl")) & sentences(VALIDATION)


def test_every_example_shows_the_model_its_record_and_its_day():
    for example in examples(read_wordings([*NOTES.glob("*.jsonl"), *VALIDATION]), varied=True):
        note = mask(example.question)
        assert note.names_record, example
        assert example.day in [None, *(each.mention.day for each in note.dates)], example


def test_a_right_effect_on_the_wrong_day_is_wrong():
    readings = [Reading(Effect.VOIDED, DAY), Reading(Effect.VOIDED, None), Reading(Effect.VOIDED, DAY, False)]
    assert score(examples([THREE]), readings) == Score(3, effect_right=2, right=1, unsure=1, wrong_and_sure=1)


def test_the_threshold_refers_eight_in_a_hundred():
    assert threshold([Reading(Effect.NONE, confidence=n / 100) for n in range(100)]) == 0.08


def test_training_and_the_reader_compute_the_same_states():
    torch = pytest.importorskip("torch", reason="training needs PyTorch")
    from kit.payapp.local.base import Base
    from kit.payapp.local.encoder import Encoder
    from kit.payapp.local.tuning import Tuning
    from training.layers import Layer, Packing

    base = Base()
    layer = Layer(base, 0, rank=2)
    torch.manual_seed(0)
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    changes = {f"layers.0.{name}": tensor.numpy() for name, tensor in layer.state_dict().items()}
    wordings = [THREE, Wording("{id} stands", "progress", Effect.NONE, "field")]
    tokens = [base.tokenize(mask(each.question)) for each in examples(wordings)]
    lengths = [len(each.ids) for each in tokens]
    packed = layer(torch.cat([torch.from_numpy(base.embed(each)) for each in tokens]), Packing(lengths))

    encoder = Encoder(base, Tuning(changes, digest=""))
    for each, trained in zip(tokens, packed.detach().split(lengths), strict=True):
        assert abs(encoder.encode(each)[-1] - trained.numpy()).max() < 0.02
