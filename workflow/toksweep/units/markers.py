"""The characters that tokenizers write for spaces and unit boundaries."""

SPACE = "▁"
UNIT = "‸"
INNER_SPACE = "␣"  # a space within a unit
DELIMITER = "␟"  # a delimiter that no unit marker stands for
ESCAPE = "␛"
# These two are rare, and each is one byte. So byte fallback spells them, and they take no entry.
LEADING = "\x01"  # before a space that starts the text
GLUE = "\x02"  # where no space stands between a special token and its neighbour
RESERVED = SPACE + UNIT + INNER_SPACE + DELIMITER + ESCAPE
