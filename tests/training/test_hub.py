"""Fetching from the hub, with its real client and a small server of our own."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

import toksweep
from bases import CHAT_TEMPLATE, english, small_base
from driving import SMALL, swept, write_corpus
from toksweep.pipeline import steps
from toksweep.training.extension.base import Base, base_files

COMMITS = {"main": "a" * 40, "refs/pr/1": "b" * 40}
TOOL_USE = "additional_chat_templates/tool_use.jinja"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves `org/model`. `statuses` are the answers for the paths that end in their keys."""
    on_main = {
        "tokenizer.json": small_base("gpt2").to_str(),
        "tokenizer_config.json": "{}",
        "chat_template.jinja": CHAT_TEMPLATE,
        TOOL_USE: CHAT_TEMPLATE,
        "encoder/tokenizer.json": small_base("bert").to_str(),
        "encoder/special_tokens_map.json": "{}",
    }
    files = {"a" * 40: on_main, "b" * 40: {"tokenizer.json": small_base("xlmr").to_str()}}
    state = SimpleNamespace(statuses={}, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            *_, action, rest = urlsplit(self.path).path.split("/", 6 if "/api/" in self.path else 4)
            revision, _, name = map(unquote, rest.partition("/"))
            commit = COMMITS.get(revision, revision)
            there = files.get(commit, {})
            inside = [{"type": "file", "path": p, "size": 1, "oid": "0"} for p in there]
            inside = [file for file in inside if file["path"].startswith(f"{name}/")]
            body = json.dumps(inside) if action == "tree" and inside else there.get(name, "")
            status = state.statuses.get(name, 200 if body else 404)
            body = body if status == 200 else ""
            self.send_response(status)
            if status == 404:
                self.send_header("X-Error-Code", "EntryNotFound" if there else "RevisionNotFound")
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha256(body.encode()).hexdigest())
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body.encode())

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("time.sleep", lambda _: None)  # The client waits between its tries.
        yield state
        server.shutdown()


def test_every_file_that_the_hub_has_comes_with_the_tokenizer(hub):
    names = {"tokenizer.json", "tokenizer_config.json", "chat_template.jinja", TOOL_USE}
    assert set(base_files("org/model")) == names
    hub.statuses = dict.fromkeys([*names, "additional_chat_templates", "config.json"], 503)
    assert set(base_files("org/model")) == names  # The cache knows them all by now.


@pytest.mark.parametrize("status", [403, 503])
@pytest.mark.parametrize(
    "name", ["chat_template.jinja", "config.json", "additional_chat_templates", TOOL_USE]
)
def test_a_file_that_the_hub_fails_to_give_is_not_taken_for_absent(hub, name, status):
    hub.statuses[name] = status
    with pytest.raises(toksweep.InputError, match=f"the hub did not give {name}.*{status}"):
        base_files("org/model")


@pytest.mark.parametrize(
    ("name", "kind", "beside"),
    [
        ("org/model/encoder", "bert", ["special_tokens_map.json"]),
        ("org/model/encoder@main", "bert", ["special_tokens_map.json"]),
        ("org/model@refs/pr/1", "xlmr", []),
        (f"org/model@{'b' * 40}", "xlmr", []),
    ],
)
def test_a_name_may_have_a_subfolder_and_a_revision(hub, name, kind, beside):
    base = Base.fetched(name, to_export=True)
    assert base.ids == small_base(kind).get_vocab()
    assert list(base.files) == ["tokenizer.json", *beside]


@pytest.mark.parametrize(
    ("name", "said"),
    [("org/model@v9", "no such branch, tag or commit"), ("org/model/x", "has no tokenizer.json")],
)
def test_a_wrong_revision_or_subfolder_is_named(hub, name, said):
    with pytest.raises(toksweep.InputError, match=said):
        base_files(name)


def test_a_sweep_fetches_a_baseline_before_its_jobs_start(hub, tmp_path, monkeypatch):
    """A node of a cluster may have no network."""
    prepare = steps.prepare

    def first_job(*arguments):
        hub.requests.clear()
        prepare(*arguments)

    monkeypatch.setattr(steps, "prepare", first_job)
    write_corpus(tmp_path / "corpus.txt", english())
    settings = SMALL | {"baselines": ["org/model"], "tracking.enabled": False}
    assert swept(tmp_path, **settings).rows["baseline-model"]["status"] == "ok"
    assert hub.requests == []
