"""The visible characters that tokenizers write for spaces and unit boundaries."""

SPACE = "▁"
UNIT = "‸"
INNER_SPACE = "␣"  # a space within a unit
DELIMITER = "␟"  # a tab, or a delimiter that no unit marker stands for
ESCAPE = "␛"
RESERVED = SPACE + UNIT + INNER_SPACE + DELIMITER + ESCAPE
