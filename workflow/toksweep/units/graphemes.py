"""Grapheme cluster boundaries (UAX #29) as one look-around pattern.

Oniguruma's \\X cuts Indic conjuncts, and finding its matches needs \\K, which tokenizers 1.0 reads
differently. docs/units.md lists where this pattern departs from the standard.
"""

LONGEST_MARK_RUN = 8
LONGEST_FLAG_RUN = 32


def _points(*ranges: str) -> str:
    """The inside of a character class, from hexadecimal ranges such as "1100-115F"."""
    spans = " ".join(ranges).split()
    return "".join("-".join(f"\\x{{{end}}}" for end in span.split("-")) for span in spans)


_ZWJ = _points("200D")
_EXTENDING = _points("200C 200D E33 EB3 FF9E FF9F 1F3FB-1F3FF E0020-E007F")
_MARK = rf"[\p{{M}}{_EXTENDING}]"
# Spacing marks, mostly of Myanmar, that the standard lets stand alone.
_FREE_MARKS = _points(
    "102B 102C 1038 1062-1064 1067-106D 1083 1087-108C 108F 109A-109C 1A61 1A63 1A64 AA7B AA7D",
    "11720 11721",
)
_PREPENDING = _points("600-605 6DD 70F 890 891 8E2 D4E 110BD 110CD")
_CONTROL = rf"[\p{{Cc}}\p{{Cf}}&&[^{_EXTENDING}{_PREPENDING}]]"

_LEAD = _points("1100-115F A960-A97C")
_VOWEL = _points("1160-11A7 D7B0-D7C6")
_TAIL = _points("11A8-11FF D7CB-D7FB")
_SYLLABLE = _points("AC00-D7A3")
_OPEN_SYLLABLE = "".join(map(chr, range(0xAC00, 0xD7A4, 28)))

# The scripts in which a virama joins the next consonant, from Devanagari to Meetei Mayek.
_CONSONANT = _points(
    "915-939 958-95F 978-97F 995-9A8 9AA-9B0 9B2 9B6-9B9 9DC 9DD 9DF 9F0 9F1",
    "A95-AA8 AAA-AB0 AB2 AB3 AB5-AB9 AF9 B15-B28 B2A-B30 B32 B33 B35-B39 B5C B5D B5F B71",
    "C15-C28 C2A-C39 C58-C5A D15-D3A",
    "1000-102A 103F 1050-1055 105A-105D 1061 1065 1066 106E-1070 1075-1081 108E 1780-17B3",
    "1A20-1A54 1B0B 1B0C 1B13-1B33 1B45-1B4C 1B83-1BA0 1BAE 1BAF 1BBB-1BBD A989-A98B A98F-A9B2",
    "A9E0-A9E4 A9E7-A9EF A9FA-A9FE AA60-AA6F AA71-AA73 AA7A AA7E AA7F AAE0-AAEA ABC0-ABDA",
)
_VIRAMA = _points("94D 9CD ACD B4D C4D D4D 1039 17D2 1A60 1B44 1BAB A9C0 AAF6")
_WITHIN_CONJUNCT = rf"[\p{{Grapheme_Extend}}{_ZWJ}&&[^{_points('200C')}]]{{0,{LONGEST_MARK_RUN}}}"
_SINHALA_CONSONANT = _points("D9A-DC6")
_SINHALA_VIRAMA = _points("DCA")

_PICTURE = r"\p{Extended_Pictographic}"
_WITHIN_EMOJI = rf"[\p{{Grapheme_Extend}}{_points('1F3FB-1F3FF')}]{{0,{LONGEST_MARK_RUN}}}"
_FLAG_HALF = f"[{_points('1F1E6-1F1FF')}]"
# Look-behind cannot count, so each odd length of a run of flag halves is spelled out.
_ODD_FLAG_RUN = "|".join(
    f"(?<={_FLAG_HALF}{{{n}}})(?<!{_FLAG_HALF}{{{n + 1}}})"
    for n in range(1, 2 * LONGEST_FLAG_RUN, 2)
)

# Most rules look ahead before they look behind, because that fails soonest at most positions.
_NO_BREAK = (
    rf"(?={_MARK})(?![{_FREE_MARKS}])(?<!{_CONTROL})",
    rf"(?<=[{_PREPENDING}])(?!{_CONTROL})",
    rf"(?=[{_LEAD}{_VOWEL}{_SYLLABLE}])(?<=[{_LEAD}])",
    rf"(?=[{_VOWEL}])(?<=[{_VOWEL}{_OPEN_SYLLABLE}])",
    rf"(?=[{_TAIL}])(?<=[{_VOWEL}{_TAIL}{_SYLLABLE}])",
    rf"(?=[{_CONSONANT}])(?<=[{_VIRAMA}]{_WITHIN_CONJUNCT})",
    rf"(?=[{_SINHALA_CONSONANT}])(?<={_SINHALA_VIRAMA}{_ZWJ}|{_ZWJ}{_SINHALA_VIRAMA})",
    rf"(?={_PICTURE})(?<={_PICTURE}{_WITHIN_EMOJI}{_ZWJ})",
    rf"(?={_FLAG_HALF})(?:{_ODD_FLAG_RUN})",
)

GRAPHEME_BOUNDARY = rf"(?!{'|'.join(_NO_BREAK)})"
