r"""Mends text as exports leave it. Each repair needs its own sign, so `a<b` and `C:\new` stay as they are."""

import ast
import html
import re
import warnings
from collections.abc import Sequence

import numpy as np

_PYTHON_BYTES = re.compile(r"""b'(?:[^'\\]|\\.)*'|b"(?:[^"\\]|\\.)*\"""")
_ESCAPED_BYTES = re.compile(r"(?:\\x[89a-f][0-9a-f]){2,}|(?:<(?:[89a-f][0-9a-f]|U\+00[89A-F][0-9A-F])>){2,}")
_CODE_POINTS = re.compile(r"<U\+((?:000[0-9A-F]|0010)?[0-9A-F]{4})>|\\u([0-9a-fA-F]{4})|\\U(000[0-9a-fA-F]{5})")
_TAG_NAMES = "a|b|i|u|p|br|em|strong|span|div|li|ul|ol|blockquote|pre|code|h[1-6]|img|font|s|del"
_SIGN_OF_HTML = re.compile(
    rf"<br ?/?>|<a href=|<({_TAG_NAMES})(?: [^<>]{{0,500}})?>.{{0,2000}}?</\1>|</p>|[.!?]<p>\w", re.I | re.S
)
_TAG = re.compile(rf"</?(?:{_TAG_NAMES})(?: [\w-]+=[^<>]*)? ?/?>", re.IGNORECASE)
_BREAK = re.compile(r"<br ?/?>|</(?:p|li|div|blockquote|pre|h[1-6])>|(?<=[^>\n])<(?:p|li|div)>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_SURROGATE_ENTITIES = re.compile(r"&#(55[23]\d\d);&#(5[67]\d{3});")
_ESCAPED_BREAK = re.compile(r"\\r\\n|\\n")
_DRIVE = re.compile(r"(?<!\w)[A-Za-z]:\\[^\s\\]+\\")
# A drive, a share or a file's name; any other escape; or a line break that is spoken of and not made.
_PATH_OR_CODE = re.compile(
    r"""(?<!\w)[A-Za-z]:\\|\\\\|\\[^nr\W]|\w\\n\w+\.(?!com\b)[a-z]{2,4}\b|(?<!\S)\\n(?!\S)|\\n["']\)"""
)
# A lead byte and a continuation byte of UTF-8, as Latin-1, Windows-1252 or Mac Roman show them.
# A pattern that opens with a set is sought several times as quickly as one that opens with alternatives.
_SIGN_OF_MOJIBAKE = re.compile(
    "[Â-ô‚\uf8ff√](?:(?<=[Â-ô])[\x80-¿ŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]|(?<=‚)[ÄùúòÇ]|(?<=\uf8ff)ü|(?<=√)[©®†°±º∂§≠≥ß])"
)
_OTHER_LEADS = list(map(ord, "‚\uf8ff√"))


def mended(text: str) -> str:
    if text[:2] in ("b'", 'b"') and _PYTHON_BYTES.fullmatch(text) and text.isascii():
        text = _from_python_bytes(text)
    if "\\" in text or "<" in text:
        text = _without_escapes(text)
        if "<" in text and _SIGN_OF_HTML.search(text):
            text = _TAG.sub("", _BREAK.sub("\n", text)).strip()
    if "&" in text:
        text = _ENTITY.sub(_character, _SURROGATE_ENTITIES.sub(_from_surrogates, text) if "&#55" in text else text)
    if not text.isascii() and _SIGN_OF_MOJIBAKE.search(text):
        from ftfy import fix_encoding  # it is slow to import, and most feeds never need it

        text = fix_encoding(text)
    return text


def all_mended(texts: Sequence[str]) -> list[str]:
    """Quicker for the many that show no sign. Half an emoji is a `UnicodeError`."""
    points = np.frombuffer("\n".join([*texts, "\n"]).encode("utf-32-le"), "<u4")
    ends = np.fromiter(map(len, texts), np.int64, len(texts)).cumsum() + np.arange(len(texts))
    signs = np.flatnonzero((points == ord("&")) | (points == ord("<")) | (points == ord("\\")) | (points > 127))
    sign, following = points[signs], points[signs + 1]
    is_lead = (sign <= ord("ô")) | np.isin(sign, _OTHER_LEADS, kind="sort")
    is_sign = np.where(sign > 127, is_lead & (following > 127), following != ord(" "))
    starts = np.append(0, ends + 1)[:-1]
    is_suspect = (points[starts] == ord("b")) & (points[starts + 1] <= ord("'"))
    is_suspect[ends.searchsorted(signs[is_sign])] = True
    result = list(texts)
    for number in np.flatnonzero(is_suspect).tolist():
        result[number] = mended(result[number])
    return result


def _from_python_bytes(text: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            return str(ast.literal_eval(text).decode())
    except (SyntaxError, ValueError):
        return text


def _without_escapes(text: str) -> str:
    if "\\x" in text or "<" in text:
        text = _ESCAPED_BYTES.sub(_decoded, text)
    if ":\\" in text and _DRIVE.search(text):
        return text
    if (spelled := _CODE_POINTS.sub(lambda found: chr(int(found[found.lastindex or 0], 16)), text)) != text:
        text = _paired(spelled)
    has_escaped_breaks = "\\n" in text and "\n" not in text and not _PATH_OR_CODE.search(text)
    return _ESCAPED_BREAK.sub("\n", text) if has_escaped_breaks else text


def _decoded(found: re.Match[str]) -> str:
    digits = re.findall(r"([0-9a-fA-F]{2})(?:>|\\|$)", found[0])
    try:
        return _paired(bytes.fromhex("".join(digits)).decode("utf-8", "surrogatepass"))
    except UnicodeError:
        return found[0]


def _paired(text: str) -> str:
    """R and JSON write an emoji as two surrogates."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _from_surrogates(found: re.Match[str]) -> str:
    return _paired(chr(int(found[1])) + chr(int(found[2])))


def _character(found: re.Match[str]) -> str:
    """The standard library would also read the start of an unknown name, as in `&notable;`."""
    character = html.unescape(f"&{found[1]};")
    return character if len(character) <= 2 else found[0]
