"""The characters that tokenizers write for spaces and unit boundaries."""

SPACE = "▁"
UNIT = "‸"
INNER_SPACE = "␣"  # a space within a unit
DELIMITER = "␟"  # a delimiter that no unit marker stands for
ESCAPE = "␛"
# The next two are seldom written, and each is one byte. Byte fallback can therefore spell them, and
# they need no entry of their own.
LEADING = "\x01"  # before a space that starts the text
GLUE = "\x02"  # where no space stands between a special token and its neighbour
RESERVED = SPACE + UNIT + INNER_SPACE + DELIMITER + ESCAPE
