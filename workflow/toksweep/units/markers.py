"""The characters, such as `▁`, that a saved tokenizer writes for spaces and unit boundaries."""

SPACE = "▁"
UNIT = "‸"  # ends a unit, so that the unit `C` differs from the start of the unit `Cl`
INNER_SPACE = "␣"  # a space within a unit
DELIMITER = "␟"  # a delimiter, where the unit marker does not already imply one
ESCAPE = "␛"  # starts the escaped form of a marker that the text itself contains
# The next two markers are rare. Each is a single byte, so byte fallback spells it with one token,
# and it needs no entry of its own.
LEADING = "\x01"  # before a space that starts the text
GLUE = "\x02"  # where no space stands between a special token and its neighbour
RESERVED = SPACE + UNIT + INNER_SPACE + DELIMITER + ESCAPE
