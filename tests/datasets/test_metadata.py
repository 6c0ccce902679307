import json

from support.datasets import freeze, read_dataset


def test_other_columns_are_kept_as_text_and_change_no_receipt(read):
    sheet = read("question,answer,Owner,Year,Broken,\nWho?,Ada, Ann ,1843,#N/A,\n")
    records = read(
        json.dumps([{"question": "Who?", "answer": "Ada", "Owner": "Ann", "Year": 1843}]), "set.json"
    )

    assert sheet.questions[0].metadata == records.questions[0].metadata == {"Owner": "Ann", "Year": "1843"}
    assert sheet.receipt == read("question,answer\nWho?,Ada\n").receipt
    assert len({*sheet.questions, *records.questions}) == 1


def test_lists_and_objects_stay_and_whole_documents_do_not(write, tmp_path):
    kept = {"tags": ["a", 1], "query": "other", "by": {"team": "b"}}
    path = write(json.dumps([{"question": "Who?", "metadata": kept, "page": "x" * 20_000}]), "set.json")

    dataset, frozen = freeze(path, tmp_path / "frozen.json")

    assert dataset.questions[0].metadata == kept
    assert read_dataset(str(frozen)) == dataset
