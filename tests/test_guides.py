"""The README's first example and docs/guides.md, run as they are written."""

import doctest
import re
import shlex
from importlib.util import find_spec

from driving import ROOT, command, require


def words(text):
    return " ".join(text.split())


def test_the_readmes_first_example():
    (example, *_) = re.findall(r"```python\n(>>> .*?)```", (ROOT / "README.md").read_text(), re.S)
    test = doctest.DocTestParser().get_doctest(example, {}, "README", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted > 0) == (0, True)


def test_the_guides_print_what_they_show_and_end_in_a_training_step(tmp_path, monkeypatch):
    require(find_spec("torch"), "PyTorch: pip install '.[lm]'")
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "guides.md").read_text(encoding="utf-8")
    names, steps = {}, 0
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if language == "sh":
            arguments = shlex.split(block)[1:]
            # MLflow is the same in every guide, and has tests of its own.
            untracked = ["--set", "tracking.enabled=false"] * (arguments[0] == "run")
            printed = words(command(*arguments, *untracked, cwd=tmp_path).stdout)
        elif language == "text":
            assert all(words(line) in printed for line in block.splitlines()), printed
        else:
            exec(block, names)
            assert names.pop("loss") > 0
            steps += 1
    assert steps == page.count("\n## ")
