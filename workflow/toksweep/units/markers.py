"""The visible characters that tokenizers write for spaces and unit boundaries."""

SPACE = "▁"
UNIT = "‸"
INNER_SPACE = "␣"
ESCAPE = "␛"
RESERVED = SPACE + UNIT + INNER_SPACE + ESCAPE
