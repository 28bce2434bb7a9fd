"""Where sentences begin, in text that often has no full stops or capitals."""

from analyzers.arrays import Array
from analyzers.compiled import step
from analyzers.text.boundaries import APOSTROPHE, CLOSING_BRACKET, DOT, ELLIPSIS, EXCLAMATION, QUESTION, QUOTE
from analyzers.text.tokens import ALL_CAPITALS, CAPITALISED, EMOJI, EMOTICON, SIGN, Tokens

IDEOGRAPHIC_STOP, ARABIC_QUESTION, DANDA = map(ord, "。؟।")
GOING_ON, PAUSED, STOPPED = range(3)  # after a pause, only a capital starts a new sentence


@step
def mark_sentences(folded: Array, tokens: Tokens, first: int, last: int) -> None:
    """Adds to the sentences that line breaks have opened. Emoji and closing quotes stay with the one before them."""
    state, previous_end = STOPPED, 0
    for i in range(first, last):  # `&` and `|` leave no branch for the processor to guess wrong
        char, kind, is_new_line = folded[tokens.start[i]], tokens.kind[i], tokens.opens_sentence[i]
        trails_off = (char == ELLIPSIS) | ((char == DOT) & (tokens.end[i] - tokens.start[i] > 1))
        pauses = (kind == EMOJI) | (kind == EMOTICON) | trails_off
        is_stop = (char == DOT) | (char == EXCLAMATION) | (char == QUESTION)
        stops = (is_stop | (char == IDEOGRAPHIC_STOP) | (char == ARABIC_QUESTION) | (char == DANDA)) & ~pauses
        is_closer = (char == QUOTE) | (char == APOSTROPHE) | (char == CLOSING_BRACKET)
        stays = pauses | stops | (is_closer & (kind == SIGN) & (tokens.start[i] == previous_end))
        has_capital = (tokens.casing[i] == CAPITALISED) | (tokens.casing[i] == ALL_CAPITALS)
        tokens.opens_sentence[i] = is_new_line | (~stays & (state + has_capital >= STOPPED))
        state, previous_end = max(state * (stays & ~is_new_line), PAUSED * pauses + STOPPED * stops), tokens.end[i]


@step
def sentence_end(tokens: Tokens, first: int, limit: int) -> int:
    last = first + 1
    while last < limit and not tokens.opens_sentence[last]:
        last += 1
    return last
