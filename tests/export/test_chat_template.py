"""`model.chat_template`, as `transformers` then uses it."""

import json

import pytest
import yaml
from transformers import AutoTokenizer

from bases import base_folder, english, sample
from driving import TINY, command, swept, trained_json, write_corpus
from toksweep.config.load import load_config
from toksweep.errors import InputError
from toksweep.export.task import for_task, transformers_settings

pytestmark = pytest.mark.xdist_group("chat")

LINES = english(60)
CHATML = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TEXT = TINY | {"units.kind": "text", "sweep.strategies": ["bytelevel"], "model.task": "causal"}
CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "What is 2+2?"},
    {"role": "assistant", "content": "It is 4.\nनमस्ते 🙂"},
    {"role": "user", "content": "Thanks"},
    {"role": "assistant", "content": "Welcome"},
]
IN_CHATML = (
    "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nWhat is 2+2?<|im_end|>\n"
    "<|im_start|>assistant\nIt is 4.\nनमस्ते 🙂<|im_end|>\n<|im_start|>user\nThanks<|im_end|>\n"
    "<|im_start|>assistant\nWelcome<|im_end|>\n"
)
OWN = """{{ bos_token }}
{%- for message in messages %}
    {{- '<|' + message.role + '|>' }}
    {%- if message.role == 'assistant' %}
        {%- generation %}{{ message.content }}<|end|>{% endgeneration %}
    {%- else %}{{ message.content }}<|end|>{% endif %}
{%- endfor %}
{%- if tools %}<|tools|>{% endif %}
{%- if add_generation_prompt %}<|assistant|>{% endif %}
"""


def exported(folder, family="bytelevel-bpe", **given):
    given = TEXT | given
    config, saved = (
        load_config(settings=given),
        trained_json(f"{family}-tokenizers-500", LINES, **given),
    )
    (folder / "tokenizer.json").write_text(for_task(saved, config), encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(transformers_settings(saved, config))
    return AutoTokenizer.from_pretrained(folder)


def added_tokens(tokenizer):
    return [token.content for token in tokenizer.added_tokens_decoder.values()]


def whole_and_masked(tokenizer):
    found = tokenizer.apply_chat_template(CHAT, return_assistant_tokens_mask=True, return_dict=True)
    ids = found["input_ids"]
    learned = [n for n, is_answer in zip(ids, found["assistant_masks"], strict=True) if is_answer]
    return tokenizer.decode(ids), tokenizer.decode(learned)


@pytest.mark.parametrize("family", ["bytelevel-bpe", "bytelevel-unigram", "superword-bpe"])
@pytest.mark.parametrize("tokens", [CHATML, CHATML[1:], ["<|pad|>", *CHATML]])
def test_a_causal_tokenizer_has_only_the_users_tokens(tmp_path, family, tokens):
    tokenizer = exported(tmp_path, family, special_tokens=tokens)
    assert added_tokens(tokenizer) == tokens
    assert tokenizer.eos_token == ("<|endoftext|>" if "<|endoftext|>" in tokens else "<|im_end|>")
    assert tokenizer.pad_token == (tokens[0] if "<|pad|>" in tokens else tokenizer.eos_token)
    assert (tokenizer.bos_token, tokenizer.unk_token) == (None, None)
    assert tokenizer.decode(tokenizer.encode("<unk> <s> ශ්රී")) == "<unk> <s> ශ්රී"


def test_a_token_that_a_tokenizer_cannot_do_without_is_named_in_the_verdict(tmp_path):
    write_corpus(tmp_path / "corpus.txt", LINES)
    given = {"special_tokens": ["<user>"], "sweep.strategies": ["whitespace"]}
    assert "needs besides yours: </s> <pad> <unk>" in swept(tmp_path, **TEXT | given).stdout


def test_a_stored_config_keeps_the_tokens_that_it_was_given_unasked(tmp_path):
    stored = {"format_version": 3, "special_tokens": CHATML, "model": {"task": "causal"}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(stored))
    config = load_config([tmp_path / "config.yaml"])
    assert config.special_tokens == [*CHATML, "<unk>", "<s>", "<pad>"]


@pytest.mark.parametrize(
    ("family", "tokens", "start"),
    [
        ("bytelevel-bpe", None, ""),
        ("bytelevel-bpe", ["<s>", "</s>"], "<s>"),
        ("superword-bpe", CHATML, ""),
        ("whitespace-bpe", None, ""),
        ("delimiter-unigram", None, ""),
    ],
)
def test_chatml_with_the_assistants_mask(tmp_path, family, tokens, start):
    given = {"model.chat_template": "chatml"} | ({"special_tokens": tokens} if tokens else {})
    tokenizer = exported(tmp_path, family, **given)
    whole, masked = whole_and_masked(tokenizer)
    assert whole == start + IN_CHATML == tokenizer.decode(tokenizer.encode(IN_CHATML))
    assert masked.replace("> ", ">").strip() == "It is 4.\nनमस्ते 🙂<|im_end|>Welcome<|im_end|>"
    assert tokenizer.eos_token == "<|im_end|>" != tokenizer.pad_token
    asked = tokenizer.apply_chat_template(CHAT[:2], add_generation_prompt=True, tokenize=False)
    assert asked == start + IN_CHATML.partition("It is 4")[0]


def test_a_jinja_file_brings_its_tokens_and_is_kept_with_the_sweep(tmp_path):
    write_corpus(tmp_path / "corpus.txt", LINES)
    file = tmp_path / "chat.jinja"
    file.write_bytes(b"\xef\xbb\xbf" + OWN.replace("\n", "\r\n").encode())
    run = swept(tmp_path, **TEXT, **{"model.chat_template": "chat.jinja"})
    file.unlink()
    command("best", run.folder, "--write", "again", cwd=tmp_path)

    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "again")
    markers = ["<|user|>", "<|end|>", "<|assistant|>", "<|system|>", "<|tools|>"]
    assert added_tokens(tokenizer) == ["<pad>", "<|endoftext|>", "<s>", *markers]
    assert " ".join(markers) in run.stdout
    assert (tokenizer.chat_template, tokenizer.eos_token) == (OWN, "<|end|>")
    whole, masked = whole_and_masked(tokenizer)
    assert whole == "<s>" + "".join(f"<|{m['role']}|>{m['content']}<|end|>" for m in CHAT)
    assert masked == "It is 4.\nनमस्ते 🙂<|end|>Welcome<|end|>"
    stored = load_config([tmp_path / "again" / "config.yaml"])
    assert (stored.model.chat_template, stored.special_tokens) == (OWN, added_tokens(tokenizer))


def test_a_finished_sweep_takes_a_template_whose_tokens_it_has(tmp_path):
    write_corpus(tmp_path / "corpus.txt", LINES)
    run = swept(tmp_path, **TEXT, special_tokens=CHATML)
    best = ["best", run.folder, "--write", "chat", "--set"]
    command(*best, "model.chat_template=chatml", "--refit", cwd=tmp_path)
    assert whole_and_masked(AutoTokenizer.from_pretrained(tmp_path / "chat"))[0] == IN_CHATML

    unmasked = "{% for m in messages %}{{ m.content }}<|im_end|>{% endfor %}"
    (tmp_path / "unmasked.jinja").write_text(unmasked)
    said = command(*best, "model.chat_template=unmasked.jinja", cwd=tmp_path).stdout
    assert "does not mark the assistant's replies" in said
    assert (
        json.loads((tmp_path / "chat/tokenizer_config.json").read_text())["chat_template"]
        == unmasked
    )
    assert not (tmp_path / "chat" / "full").exists()

    (tmp_path / "own.jinja").write_text(OWN)
    said = command(*best, "model.chat_template=own.jinja", cwd=tmp_path, status=2).stderr
    assert "<|user|>" in said and "toksweep run" in said


def test_an_extension_takes_the_template_in_the_place_of_its_bases(tmp_path):
    base_folder(tmp_path / "base", chat_template="{{ messages }}")
    write_corpus(tmp_path / "corpus.txt", sample("hindi.txt")[:60])
    given = {"extend.base": "base", "extend.add": [20], "model.chat_template": "chatml"}
    run = swept(tmp_path, **given, **{"tracking.enabled": False})
    tokenizer = AutoTokenizer.from_pretrained(run.folder / "best")
    assert set(CHATML[1:]) < set(added_tokens(tokenizer))
    answers = "It is 4.\nनमस्ते 🙂<|im_end|>Welcome<|im_end|>"
    assert whole_and_masked(tokenizer) == (IN_CHATML, answers)


def test_a_finished_extension_takes_a_template_whose_tokens_its_base_has(tmp_path):
    base_folder(tmp_path / "base")
    write_corpus(tmp_path / "corpus.txt", sample("hindi.txt")[:60])
    template = EACH("BODY", "<|user|>{{ m.role }}: {{ m.content }}</s>")
    (tmp_path / "chat.jinja").write_text(template)
    run = swept(tmp_path, **{"extend.base": "base", "extend.add": [20], "tracking.enabled": False})
    best = ("best", run.folder, "--write", "chat", "--set")
    refusal = command(*best, "model.chat_template=chatml", cwd=tmp_path, status=2)
    assert "lack (<|im_start|>, <|im_end|>)" in refusal.stderr
    command(*best, "model.chat_template=chat.jinja", cwd=tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "chat")
    assert tokenizer.apply_chat_template(CHAT[3:4], tokenize=False) == "<|user|>user: Thanks</s>"


EACH = "{% for m in messages %}BODY{% endfor %}".replace


@pytest.mark.parametrize(
    ("template", "tokens", "message"),
    [
        (None, None, "chat.jinja: no such file"),
        ("Hello", None, "holds no Jinja tag"),
        ("\n{% for m in messages %}", None, "line 2 is not valid Jinja"),
        ("{{ messages | nonsense }}", None, "line 1 is not valid Jinja.*nonsense"),
        (EACH("BODY", "{{ m.content + 1 }}"), None, "does not render.*concatenate"),
        ("{{ raise_exception('No chats') }}", None, "does not render.*No chats"),
        (EACH("BODY", "{{ bos_token + m.content }}"), ["</s>"], "'bos_token' is undefined"),
        (EACH("BODY", "{{ m.text }}<|end|>"), None, "does not write every message"),
        (EACH("BODY", "### {{ m.role }}: {{ m.content }} "), None, "### assistant.*no special"),
        (OWN, ["<|end|>"], r"not special tokens: <\|user\|>, <\|assistant\|>.*special_tokens="),
    ],
)
def test_a_template_that_cannot_work_gets_a_clear_error(tmp_path, template, tokens, message):
    if template:
        (tmp_path / "chat.jinja").write_text(template)
    given = {"model.chat_template": str(tmp_path / "chat.jinja")}
    with pytest.raises(InputError, match=f"^model.chat_template: .*{message}"):
        load_config(settings=given | ({"special_tokens": tokens} if tokens else {}))
