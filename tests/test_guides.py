"""The README's first example and docs/guides.md, run as they are written."""

import doctest
import re
import shlex
from contextlib import chdir
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from driving import ROOT, command, require
from toksweep.config.schema import Generator
from toksweep.reading.generators import generate

pytestmark = pytest.mark.xdist_group("guides")


def words(text):
    return " ".join(text.split())


def test_the_readmes_first_example():
    (example, *_) = re.findall(r"```python\n(>>> .*?)```", (ROOT / "README.md").read_text(), re.S)
    test = doctest.DocTestParser().get_doctest(example, {}, "README", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted > 0) == (0, True)


@pytest.fixture(scope="module")
def guides(tmp_path_factory):
    """For each guide, the lines that it shows but were not printed, and the names it defines."""
    require(find_spec("torch"), "PyTorch: pip install '.[lm]'")
    folder = tmp_path_factory.mktemp("guides")
    (folder / "configs").symlink_to(ROOT / "configs")
    found, names = {}, {}
    for guide in (ROOT / "docs" / "guides.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        unprinted = []
        names.pop("model", None)
        for language, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.S):
            if language == "sh":
                arguments = shlex.split(block)[1:]
                # MLflow is the same in every guide, and has tests of its own.
                untracked = ["--set", "tracking.enabled=false"] * (arguments[0] == "run")
                printed = command(*arguments, *untracked, cwd=folder).stdout
            elif language == "text":
                if lines := [
                    line for line in block.splitlines() if words(line) not in words(printed)
                ]:
                    unprinted += [*lines, "was not in:", printed]
            else:
                with chdir(folder):
                    exec(block, names)
        found[guide.partition("\n")[0]] = SimpleNamespace(**names, unprinted=unprinted)
    return found


def test_the_guides_print_what_they_show(guides):
    unprinted = [line for guide in guides.values() for line in guide.unprinted]
    assert not unprinted, "\n".join(unprinted)


def test_each_guide_ends_in_a_training_step(guides):
    for guide in guides.values():
        assert guide.model.get_input_embeddings().weight.grad.norm() > 0


def test_training_text_ends_and_a_prompt_does_not(guides):
    guide = guides["Instructions"]
    learned = [guide.tokenizer.decode(row[row != -100]) for row in guide.batch["labels"]]
    assert learned == [f"<s> {line} </s>" for line in guide.lines]
    assert guide.tokenizer.decode(guide.tokenizer("A:88 D:21").input_ids) == "<s> A:88 D:21"
    assert guide.continued.startswith("A:88 D:21")


def test_the_completion_mask_covers_just_the_prompt(guides):
    tokenizer, spanned = guides["Instructions"].tokenizer, 0
    for line in list(generate(Generator(lines=1500), 0))[:100]:
        units = line.split()
        prompt, completion = " ".join(units[:2]), " ".join(units[2:])
        example = guides["Instructions"].with_completion(tokenizer, prompt, completion)
        asked = tokenizer(prompt).input_ids
        assert example["input_ids"][: len(asked)] == asked
        assert tokenizer.decode(example["input_ids"]) == f"<s> {line} </s>"
        assert tokenizer.decode([n for n in example["labels"] if n != -100]) == f"{completion} </s>"
        spanned += tokenizer(line).input_ids[: len(asked)] != asked
    assert spanned  # So encoding the two together would not do.


def test_fill_mask_scores_the_ids_that_encoding_gives(guides):
    guide = guides["Molecules"]
    alone = guide.tokenizer(["N", "O", "Cl"], add_special_tokens=False).input_ids
    assert sorted([guess["token"]] for guess in guide.guesses) == sorted(alone)
