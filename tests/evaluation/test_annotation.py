import pytest

from desktop_cbir import InputError
from desktop_cbir.evaluation.annotation import Trial, evaluate, plan_trial
from desktop_cbir.evaluation.truth import read_truth


def test_a_truth_file_names_the_test_photos(library, folder):
    rows = [
        f"{colour}/{n}.jpg,{colour},{'train' if n < 8 else 'test'}"
        for colour in ("red", "blue")
        for n in range(12)
    ]
    (folder / "truth.csv").write_text("\n".join(["path,labels,split", *rows, "gone.jpg,red,test"]))
    trial = plan_trial(library)
    assert (len(trial.taught), len(trial.tested), trial.unknown) == (16, 8, ("gone.jpg",))
    assert [len(trial.thinned(every).taught) for every in (0, 1, 10)] == [0, 16, 2]
    report = evaluate(library, trial)
    assert [(w.word, w.examples, w.tested) for w in report.words] == [("blue", 8, 4), ("red", 8, 4)]
    # With only two words, both are among every photo's first five.
    assert (report.measures.precision, report.measures.mean_average_precision) == (0.5, 1)


def test_the_users_own_tags_are_held_back_and_stay_as_they_were(library):
    library.add_tags({p.path: ["my " + p.path.split("/")[0]] for p in library.photos()[:30]})
    before = library.photos()
    trial = plan_trial(library)
    assert (len(trial.taught), len(trial.tested)) == (24, 6)
    assert all(w.word.startswith("my ") for w in evaluate(library, trial).words)
    assert library.photos() == before


def test_the_test_photos_words_never_reach_the_tagger(library):
    trial = plan_trial(library)
    swap = {"red": "green", "green": "blue", "blue": "red"}
    wrong = Trial(trial.taught, {photo: [swap[word]] for photo, [word] in trial.tested.items()})
    assert evaluate(library, trial).measures.mean_average_precision == 1
    assert evaluate(library, wrong).measures.mean_average_precision < 0.6


def test_too_few_tags_to_measure(library):
    library.add_tags({"red/0.jpg": ["red"]})
    with pytest.raises(InputError, match="at least 5"):
        plan_trial(library)


def test_a_truth_is_read_as_an_import_is(library, folder):
    library.add_tags({"red/0.jpg": ["a;b", "=sum"], "red/1.jpg": ["plain"]})
    library.export(folder / "truth.csv")
    assert list(read_truth(library).labels.values()) == [("=sum", "a;b"), ("plain",)]
    rows = 'red\\0.jpg,"warm\nround",Training\nred/1.jpg,warm,TESTING\n'
    (folder / "truth.csv").write_text("path,labels,split\n" + rows)
    trial = plan_trial(library)
    assert [*trial.taught.values(), *trial.tested.values()] == [("warm", "round"), ("warm",)]
    (folder / "truth.csv").write_text("path,labels,split\n" + rows + "red/2.jpg,warm,maybe\n")
    with pytest.raises(InputError, match="maybe"):
        plan_trial(library)
