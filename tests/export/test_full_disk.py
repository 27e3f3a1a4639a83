import resource

import pytest

from toksweep.errors import SweepError, explained_os_errors
from toksweep.export.ownership import replace_files
from toksweep.export.previous import replace_best
from toksweep.store.layout import Layout


@pytest.mark.parametrize("is_own_best", [True, False])
def test_a_full_disk_gets_the_usual_message_and_the_old_export_stays(tmp_path, is_own_best):
    layout, draft = Layout(tmp_path / "sweep"), tmp_path / "draft"
    for folder, text in ((layout.best, "old"), (draft, "new" * 1000)):
        folder.mkdir(parents=True)
        (folder / "tokenizer.json").write_text(text)
    old = layout.best / "tokenizer.json"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(SweepError, match=r"^no space left to write"), explained_os_errors():
            replace_best(draft, layout) if is_own_best else replace_files([old], draft, old.parent)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert old.read_text() == "old"
