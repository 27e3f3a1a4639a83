"""The real llama.cpp, whose programs must be on the PATH. `.ci/run` installs them."""

import json
import shutil
import subprocess

from driving import require


def require_llama_cpp():
    require(shutil.which("llama-tokenize"), "llama.cpp: conda install -c conda-forge llama.cpp")


def ids_in_llama_cpp(gguf, text):
    require_llama_cpp()
    words = ["llama-tokenize", "--model", gguf, "--ids", "--stdin", "--no-escape", "--log-disable"]
    done = subprocess.run(words, input=text.encode(), capture_output=True, check=True)
    return json.loads(done.stdout)
