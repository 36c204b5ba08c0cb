import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from search.patterns import draw_pattern, train, write_collection, write_rows

from semalign import Searcher
from semalign.core.errors import InputError
from semalign.core.files import write_tree
from semalign.index.stored_model import write_model_record
from semalign.index.update import update_index
from semalign.index.writer import write_project_index
from semalign.lab.methods.tasks import Task


@pytest.fixture(scope="module")
def searcher(trained):
    return Searcher(trained.folder / "data/index")


def complete_model():
    folder = Path("data/model")
    record = json.loads((folder / "model.json").read_bytes())
    write_model_record(folder, record["classes"], record["methods"], {})


def semantic_scores(searcher, **query):
    results = searcher.search(k=1000, **query)
    return {int(Path(result.id).stem): result.semantic for result in results}


@pytest.mark.parametrize(
    ("name", "task"),
    [(name, Task.IMAGE_TO_IMAGE) for name in ("ris", "posterior", "qbse")]
    + [
        (name, task)
        for name in ("pfar", "posterior", "sm")
        for task in (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)
    ],
)
def test_scores_equal_the_evaluations_after_the_model_has_moved(trained, project, name, task):
    method, items = trained.methods[name], trained.items
    asked, _, sought = task.split("_")
    # Across modalities, the evaluation sees gallery items in one modality alone.
    gallery = items if asked == sought else items.only(sought)
    queries = method.embed_queries(items.only(asked), task)
    expected = queries @ method.embed_gallery(gallery, task).T
    kept = [row for row in range(len(items)) if gallery.view(sought).present[row]]
    rows = [{"id": f"{row}.png"} | trained.rows[row] for row in kept]
    write_rows(
        Path("photos/seen.csv"), [row | ({} if asked == sought else {asked: ""}) for row in rows]
    )
    update_index(Path("photos/seen.csv"), Path("seen"), Path("data/model").rename("elsewhere"))
    shutil.rmtree("elsewhere")
    moved = Searcher(shutil.move("seen", "moved"))

    for row in (0, 7):
        query = (
            {"image": f"photos/{row}.png"}
            if asked == "image"
            else {"text": trained.rows[row]["text"]}
        )
        scores = semantic_scores(moved, method=name, target=f"{sought}s", **query)
        assert scores == pytest.approx(dict(zip(kept, expected[row, kept], strict=True)), abs=1e-5)


def test_words_are_scored_against_image_and_text_together(trained, searcher):
    image, text = trained.items.image, trained.items.text
    joint = image.smn * text.smn / trained.methods["posterior"].prior_
    expected = joint / joint.sum(axis=1, keepdims=True) @ text.smn[0]
    scores = semantic_scores(searcher, text=trained.rows[0]["text"], method="posterior")
    assert scores == pytest.approx(dict(enumerate(expected)), abs=1e-5)


def test_words_find_pictures_that_have_no_text(searcher):
    results = searcher.search("bubbles", k=16)
    assert {result.label for result in results} == {"dots"}
    assert any(not result.text for result in results)
    assert [result.score for result in results] == sorted((r.score for r in results), reverse=True)


@pytest.mark.parametrize("method", ["match", "posterior", "pfar", "sm"])
@pytest.mark.parametrize("target", ["images", "texts"])
@pytest.mark.parametrize("words", ["barbara", "a photo of Barbara's", "Barbara pattern"])
def test_a_name_in_one_caption_ranks_that_item_first(searcher, method, target, words):
    first, second = searcher.search(words, method=method, target=target, k=2)
    assert first.id == "3.png"
    assert first.score > second.score


def test_a_name_that_the_model_never_saw_finds_only_its_item(project):
    rows = write_collection(Path("new"), 6, seed=1)
    rows[2]["text"] = "Zoë at home"
    write_rows(Path("new/manifest.csv"), rows)
    update_index(Path("new"), Path("index"), Path("data/model"))
    searcher = Searcher("index")
    assert [(r.id, r.semantic) for r in searcher.search("zoe", method="pfar")] == [("2.png", 0)]
    assert [result.id for result in searcher.search("zoe", matches=True)] == ["2.png"]


def test_unknown_words_match_nothing(searcher):
    assert searcher.search("xylophone") == searcher.search("?!") == []


def test_a_new_picture_finds_its_kind_as_path_or_bytes(searcher, tmp_path):
    path = draw_pattern(tmp_path / "query.png", "rows", 99)
    results = searcher.search(image=path, k=5)
    assert [result.label for result in results] == ["rows"] * 5
    assert results == searcher.search(image=path.read_bytes(), k=5)


def test_more_like_this_is_a_search_by_its_picture_without_itself(trained, searcher):
    by_picture = semantic_scores(searcher, image=trained.folder / "photos/7.png")
    assert next(iter(by_picture)) == 7
    del by_picture[7]
    assert semantic_scores(searcher, like="7.png") == pytest.approx(by_picture, abs=1e-6)
    assert len(searcher.search(like="7.png", k=5)) == 5


def test_a_result_carries_its_row_and_concepts(trained, searcher):
    result = searcher.search("Barbara")[0]
    assert (result.text, result.columns) == (trained.rows[3]["text"], {"box": "B3"})
    assert Path(result.image).samefile(trained.folder / "photos/3.png")
    assert next(iter(result.concepts)) == "columns"
    assert sum(result.concepts.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "one of text"),
        ({"like": "1.png", "unlike": ["1.png"]}, "both liked and unliked"),
        ({"like": 1}, "should be strings"),
        ({"like": "1.png", "matches": True}, "only a search by words"),
        ({"text": "spot", "where": "colour=red"}, "no column 'colour'; the choices are .*box"),
        ({"text": "  "}, "empty"),
        ({"image": b""}, "empty"),
        ({"text": "spot " * 3000}, "longer than 10,000"),
        ({"text": "spot", "exclude": list("abcdefghijklmnopqrstu")}, "more than 20"),
        ({"text": "spot", "sort": "largest"}, "one of relevance"),
        ({"image": b"words"}, "not a picture"),
        ({"image": "absent.png"}, "absent.png cannot be opened"),
        ({"like": "absent.png"}, "no item"),
        ({"text": "spot", "k": 0}, "at least 1"),
        ({"text": "spot", "target": "sounds"}, "'images' or 'texts'"),
        ({"text": "spot", "method": "cca"}, "choices are match, ris, pfar"),
        (
            {"text": "spot", "method": "ris"},
            "cannot search images by text; .* match, posterior, pfar, sm",
        ),
    ],
)
def test_a_bad_query_is_explained(searcher, query, message):
    with pytest.raises(InputError, match=message):
        searcher.search(**query)


def test_a_project_can_move_and_its_index_does_not_tell_where_it_lay(tmp_path):
    for name in ("here", "far/away"):
        write_collection(tmp_path / name / "photos", 18)
        with chdir(tmp_path / name):
            train("photos", Path(), ["posterior"])
    here, away = (tmp_path / name / "data/index/index.json" for name in ("here", "far/away"))
    assert here.read_bytes() == away.read_bytes()
    moved = (tmp_path / "here").rename(tmp_path / "moved")
    assert Path(Searcher(moved / "data/index").search("spot")[0].image).is_file()


def test_a_changed_method_needs_no_new_index(trained, project):
    before = semantic_scores(Searcher(), like="0.png", method="qbse")
    type(trained.methods["qbse"]).load("data/model/methods/qbse.npz").set_params(
        similarity="kl"
    ).save("data/model/methods/qbse.npz")
    with pytest.raises(InputError, match=r"qbse\.npz is damaged, or is from another run"):
        Searcher()
    complete_model()
    after = semantic_scores(Searcher(), like="0.png", method="qbse")
    assert max(after.values()) < 0 < min(before.values())


def test_a_changed_encoder_is_refused(project):
    opened = Searcher()
    shutil.copyfile("data/model/text_encoder.npz", "data/model/image_encoder.npz")
    with pytest.raises(InputError, match=r"image_encoder\.npz .* another run"):
        Searcher()
    complete_model()
    with pytest.raises(InputError, match="not the one that made the index"):
        Searcher()
    with pytest.raises(InputError, match="has changed"):
        opened.search(image="photos/0.png")


def test_precomputed_features_answer_only_to_their_own_items(trained, project):
    items = Searcher().index.catalogue.items(range(len(trained.items)))
    for modality in ("image", "text"):
        write_tree(Path(f"data/model/{modality}_encoder.npz"), None)
    complete_model()
    features = trained.items.image.features, trained.items.text.features
    write_project_index(Path("bare"), Path("photos"), items, *features, Path("data/model"))
    for query in ({"text": "spot", "method": "posterior"}, {"image": "photos/0.png"}):
        with pytest.raises(InputError, match="precomputed features"):
            Searcher("bare").search(**query)
    assert Searcher("bare").search(like="0.png")[0].label == "columns"


@pytest.mark.parametrize("method", [None, "posterior"])
def test_examples_and_filters_combine_with_words(searcher, method):
    both = searcher.search("pattern", like=["1.png", "4.png"], unlike="0.png", method=method)
    assert {result.label for result in both[:5]} == {"dots"}
    assert not {"0.png", "1.png", "4.png"} & {result.id for result in both}
    others = searcher.search("pattern", exclude="spot round bubble speck", method=method)
    assert "dots" not in {result.label for result in others}
    rows = searcher.search("pattern", where={"label": "rows"}, method=method, k=100)
    assert {result.label for result in rows} == {"rows"}


def test_a_filter_alone_lists_items_in_the_order_of_the_source(searcher):
    found = searcher.search(where=["box=B7", "box=b2"])
    assert [result.id for result in found] == ["2.png", "7.png"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"[]", lambda data: data[:-9] + b"?" * 9],
)
def test_every_damaged_file_is_named_with_the_remedy(project, damage):
    files = [path for path in Path("data").rglob("*") if path.is_file()]
    assert len(files) > 15
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(damage(whole))
        with pytest.raises(InputError, match=f"{path.name} is damaged") as caught:
            Searcher()
        assert "`semalign index`" in str(caught.value) or path.name == "model.json"
        path.write_bytes(whole)


def test_newer_formats_are_refused(project):
    for name in ("model/model.json", "index/index.json"):
        Path("data", name).write_text(json.dumps({"format": 4}))
        with pytest.raises(InputError, match=f"{name} has format 4 .* upgrade"):
            Searcher()
