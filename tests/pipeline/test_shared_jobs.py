"""Light families of a small sweep share a job."""

from driving import motif_lines, results_of, swept, write_corpus
from toksweep.store.files import read_record
from toksweep.store.jobs import Plan
from toksweep.training import plan

SETTINGS = {"sweep.libraries": ["tokenizers"], "tracking.enabled": False}


def test_sharing_a_job_changes_no_result(tmp_path, monkeypatch):
    write_corpus(tmp_path / "corpus.txt", motif_lines(120))
    together = swept(tmp_path, name="together", **SETTINGS).folder
    monkeypatch.setattr(plan, "_SMALL_TEXT_BYTES", 0)
    apart = swept(tmp_path, name="apart", **SETTINGS).folder
    assert read_record(together / "plan.json", Plan).shared == {
        "light-whitespace": ["whitespace-bpe-tokenizers", "whitespace-unigram-tokenizers"],
        "light-spanning": ["delimiter-bpe-tokenizers", "atomic-bpe-tokenizers"],
    }
    assert len(list(apart.glob("families/*"))) == 6
    assert any(together.glob("searches/*"))
    assert results_of(together) == results_of(apart)
