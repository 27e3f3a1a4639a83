from dataclasses import replace

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from driving import ROOT, real_corpus
from oracle import UNIT_PATTERNS
from toksweep.config.load import load_config
from toksweep.units import UnitSyntax, units_of
from toksweep.units.components import WHITESPACE, normalizer, replace_regex
from toksweep.units.kinds import SPECIAL


def units(text, kind="delimited", **others):
    return units_of(UnitSyntax(kind, **others).mark(text))


def delimited(delimiter):
    return UnitSyntax(delimiter=delimiter)


GRAPHEMES = UnitSyntax("graphemes")


def graphemes(text):
    return units_of(GRAPHEMES.mark(text))


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("delimited", " A:50\t B:2\u00a0C ", "A:50/B:2/C"),
        ("characters", "MK*  e\u0301😀", "M/K/*/e/\u0301/😀"),
        ("smiles", "Clc1[nH]c%12Br=O", "Cl/c/1/[nH]/c/%12/Br/=/O"),
        ("smiles", "[C@@H]([O-])Sc", "[C@@H]/(/[O-]/)/S/c"),
        ("alphanumeric", "Tab_1000mg 2.5ml", "Tab/_/1000/mg/2/./5/ml"),
        ("graphemes", "ශ්\u200dරී ලංකා", "ශ්\u200dරී/ලං/කා"),
        ("graphemes", "क्षत्रिय", "क्ष/त्रि/य"),
        ("graphemes", "น้ำใจ", "น้ำ/ใ/จ"),
        ("graphemes", "\u1112\u1161\u11ab\u1100\u1173글", "\u1112\u1161\u11ab/\u1100\u1173/글"),
        ("graphemes", "👩🏽\u200d🔬🇱🇰🇮🇳1\ufe0f\u20e3", "👩🏽\u200d🔬/🇱🇰/🇮🇳/1\ufe0f\u20e3"),
    ],
)
def test_built_in_kinds(kind, text, expected):
    assert units(text, kind) == expected.split("/")


def test_a_delimiter_and_the_spaces_beside_it_are_no_part_of_a_unit():
    assert units("New York, Paris ,,Rome,", delimiter=",") == ["New York", "Paris", "Rome"]


def test_a_character_that_a_pattern_does_not_match_is_a_unit():
    assert units("A:5-+B:26 10 mg", "pattern", pattern=r"[A-Z]:\d+|\d+ mg") == [
        "A:5",
        "-",
        "+",
        "B:26",
        "10 mg",
    ]


def test_a_pattern_sees_the_text_and_not_the_markers():
    assert units("<0x41>▁‸", "pattern", pattern="<[^>]+>|▁‸") == ["<0x41>", "▁‸"]


SMILES_PARTS = [*"CcNOBSl=#()12@. ", "Cl", "Br", "[nH]", "[C@@H]", "[13CH3+]", "%12", "[Cl-]"]


@given(st.lists(st.sampled_from(SMILES_PARTS), max_size=30).map("".join))
def test_smiles_matches_the_usual_pattern(text):
    assert units(text, "smiles") == regex.findall(UNIT_PATTERNS["smiles"], text)


@pytest.mark.parametrize("kind", ["smiles", "text"])
@given(st.lists(st.sampled_from([*"[]%1 Cl\té", "Br", "[nH]", "x" * 29]), max_size=9).map("".join))
def test_a_line_is_marked_as_a_saved_file_marks_it(kind, text):
    syntax = UnitSyntax(kind)
    assert syntax.mark(text) == normalizer(syntax.marking)(text)


@given(st.text("ab \n\t\r\v\f\x1c\0", max_size=9))
def test_ascii_documents_are_marked_as_other_text_is(text):
    mark = UnitSyntax("text").mark
    assert mark(f"{text} é") == f"{mark(text)}\vé"


@given(st.text("aZé\u0301語09٣ ._/%▁", max_size=30))
def test_alphanumeric_matches_the_usual_pattern(text):
    assert units(text, "alphanumeric") == regex.findall(UNIT_PATTERNS["alphanumeric"], text)


@given(
    st.sampled_from(["ab|a", "a*", r"\d{3}", "(?<=a)b+", r"(.)\1"]), st.text("ab12", max_size=20)
)
def test_a_pattern_matches_as_in_python(pattern, text):
    expected = [m[0] for m in regex.finditer(rf"(?>{pattern})(?!\G)|.", text)]
    assert units(text, "pattern", pattern=pattern) == expected


def letters(first, last):
    return regex.findall(r"\P{Cn}", "".join(map(chr, range(first, last + 1))))


def indic(start):
    return letters(start, start + 0x4F) + [chr(start + 0x4D)] * 20 + ["\u200d", "\u200c"] * 3


SCRIPTS = {
    "devanagari": indic(0x900),
    "bengali": indic(0x980),
    "gurmukhi": indic(0xA00),
    "gujarati": indic(0xA80),
    "oriya": indic(0xB00),
    "tamil": indic(0xB80),
    "telugu": indic(0xC00),
    "kannada": indic(0xC80),
    "malayalam": indic(0xD00),
    "sinhala without joiners": letters(0xD81, 0xDDF),
    "thai and lao": letters(0xE01, 0xECD),
    "myanmar": letters(0x1000, 0x103F) + ["\u1039"] * 10,
    "khmer": letters(0x1780, 0x17D3) + ["\u17d2"] * 10,
    "korean": list("\u1100\u1112\u1161\u1175\u11a8\u11ab가각힣a"),
    "emoji": list("👩👨🔬❤🏳🌈\u200d\u200d\ufe0f🏽🇱🇰🇮1\u20e3\U000e0067a"),
    "controls": list("a\u0301\u200b\u00ad\0\u0600\u200d"),
}


@pytest.mark.parametrize("script", SCRIPTS)
@settings(max_examples=150)
@given(st.randoms(use_true_random=False))
def test_graphemes_match_the_regex_package(script, rng):
    text = "".join(rng.choices(SCRIPTS[script], k=12))
    assert graphemes(text) == regex.findall(r"\X", text)


def test_on_real_sinhala_the_only_difference_is_that_conjuncts_stay_whole():
    conjunct = regex.compile(r"(?:\X(?<=\u0dca\u200d|\u200d\u0dca)(?=[\u0d9a-\u0dc6]))*\X")
    for line in real_corpus("sinhala_flores.txt").read_text(encoding="utf-8").splitlines()[:1500]:
        assert graphemes(line) == [unit for word in line.split() for unit in conjunct.findall(word)]


SYNTAXES = [
    UnitSyntax(),
    GRAPHEMES,
    UnitSyntax("characters"),
    UnitSyntax("smiles"),
    UnitSyntax("alphanumeric"),
    UnitSyntax(delimiter="::"),
    UnitSyntax(delimiter=", "),
    UnitSyntax(delimiter="\t"),
    UnitSyntax(delimiter="\r\n"),
    UnitSyntax("pattern", pattern=r" ?a+ ?|: :"),
]


@given(
    st.sampled_from(SYNTAXES),
    st.text(st.sampled_from("a :,$\x1c" + WHITESPACE[:16]) | st.characters(codec="utf-8")),
)
def test_marking_loses_nothing_and_no_whitespace_is_a_unit(syntax, text):
    syntax = replace(syntax, special_tokens=["$"])
    marked = syntax.mark(text)
    assert syntax.unmark(marked) == text
    assert "\n" not in marked
    for unit in units_of(marked):
        assert unit == SPECIAL + "$" or regex.fullmatch(
            r"\P{White_Space}+( \P{White_Space}+)*", unit
        )


@given(
    st.sampled_from([*SYNTAXES, UnitSyntax("text")]),
    st.text(
        st.sampled_from("aC[]l1\u0301 :,\t\r\x1c\x85")
        | st.characters(min_codepoint=32, codec="utf-8")
    ),
)
def test_python_marks_units_as_the_saved_file_does(syntax, text):
    assert syntax.mark(text) == normalizer(syntax.marking)(text)


@given(st.text("ab \t\n\u00a0"))
def test_a_tab_as_the_delimiter_is_like_any_other(text):
    assert delimited("\t").mark(text) == delimited(",").mark(text.replace("\t", ","))


def test_any_whitespace_but_a_single_space_ends_a_field():
    assert units("a b,c\nd  e\tf", delimiter=",") == ["a b", "c", "d", "e", "f"]
    assert units("New York\r\nRome", delimiter="\n") == ["New York", "Rome"]


def test_the_ipa_example_takes_affricates_length_and_aspiration_as_one_unit():
    syntax = load_config([ROOT / "configs" / "ipa.yaml"]).syntax
    marked = syntax.mark("ˈt͡ʃaːpʰ.d͡ʒʷãn̩ t͡sʰiˑ")
    assert units_of(marked) == ["ˈ", "t͡ʃ", "aː", "pʰ", ".", "d͡ʒʷ", "ã", "n̩", "t͡sʰ", "iˑ"]


def test_python_and_the_saved_file_agree_on_what_whitespace_is():
    text = "".join(map(chr, range(0x3100)))
    assert normalizer([replace_regex(r"\S", "")])(text) == WHITESPACE
