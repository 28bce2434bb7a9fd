"""Where sentences begin, in text that often has no full stops or capitals."""

from analyzers.arrays import Array
from analyzers.compiled import step
from analyzers.text.boundaries import APOSTROPHE, CLOSING_BRACKET, DOT, ELLIPSIS, QUOTE, is_stop
from analyzers.text.characters import UPPER, Characters
from analyzers.text.tokens import EMOJI, EMOTICON, SIGN

NEWLINE = ord("\n")
IDEOGRAPHIC_STOP, ARABIC_QUESTION, DANDA = map(ord, "。؟।")
GOING_ON, PAUSED, STOPPED = range(3)  # after a pause, only a capital starts a new sentence


@step
def _ending(text: Characters, start: int, end: int, kind: int) -> int:
    char = text.folded[start]
    trails_off = char == ELLIPSIS or (char == DOT and end - start > 1)
    if kind in (EMOJI, EMOTICON) or trails_off:
        return PAUSED
    return STOPPED if is_stop(char) or char in (IDEOGRAPHIC_STOP, ARABIC_QUESTION, DANDA) else GOING_ON


@step
def mark_sentences(text: Characters, tokens: Array, first: int, last: int) -> None:
    """Sets `opens_sentence` over one post. Emoji and closing quotes stay with the sentence before them."""
    state, previous_end = STOPPED, tokens[first].start
    for i in range(first, last):
        token = tokens[i]
        new_line = i == first
        for between in range(previous_end, token.start):
            new_line |= text.folded[between] == NEWLINE
        closes = token.start == previous_end and text.folded[token.start] in (QUOTE, APOSTROPHE, CLOSING_BRACKET)
        ending = _ending(text, token.start, token.end, token.kind) if SIGN <= token.kind <= EMOTICON else GOING_ON
        if closes or ending != GOING_ON:
            token.opens_sentence = new_line
            state = ending if new_line else max(state, ending)
        else:
            token.opens_sentence = (
                new_line or state == STOPPED or (state == PAUSED and text.classes[token.start] == UPPER)
            )
            state = GOING_ON
        previous_end = token.end


@step
def sentence_end(tokens: Array, first: int, limit: int) -> int:
    last = first + 1
    while last < limit and not tokens[last].opens_sentence:
        last += 1
    return last
