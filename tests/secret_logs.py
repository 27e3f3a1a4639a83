"""Logs in which some lines hold a made-up key, and a search for the pieces of those keys."""

import random
import string

ALPHABETS = {
    "hex": "0123456789abcdef",
    "base62": string.ascii_letters + string.digits,
    "letters": string.ascii_lowercase,
    "cyrillic": "абвгдежзиклмнопрстуфхцчшэюя",
}
# Among a few dozen keys, no run of this many characters comes twice by chance.
FRAGMENT = 8


def log_with_keys(lines=400, every=20, alphabet="hex", form=" token=sk_test_{}"):
    """The lines, and the keys. The first line has a key too."""
    rng, log, keys = random.Random(0), [], []
    for n in range(lines):
        level, status = rng.choice(["info", "warn", "error"]), rng.choice([200, 404, 500])
        log.append(f"level={level} user=u{rng.randrange(50)}@example.com status={status}")
        if n % every == 0:
            keys.append("".join(rng.choices(ALPHABETS[alphabet], k=24)))
            log[-1] += form.format(keys[-1])
    return log, keys


def fragments_in(text, keys):
    """The pieces of keys that the text holds, whatever markers stand between their characters."""
    text = text.replace("‸", "")
    pieces = (key[n : n + FRAGMENT] for key in keys for n in range(len(key) - FRAGMENT + 1))
    return [piece for piece in pieces if piece in text]


def spelled_entries(tokenizer):
    return "\n".join(tokenizer.decode([n]) for n in range(tokenizer.get_vocab_size()))
