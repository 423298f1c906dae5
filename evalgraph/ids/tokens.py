"""The tokens by which terms are found in prose, as they stand and without their accents and punctuation."""

import polars as pl

from evalgraph.ids.punctuation import without_accents

# A mark is a token too, so that no term is found across a comma or a line's end. Scripts without spaces have a token
# for each character. A hyphen or underscore between words only parts them.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = rf"[{UNSPACED}]|[\w--[_{UNSPACED}]]+|\n|[^\w\s*]"
_PLAIN_WORDS = r"^[a-z0-9]+( [a-z0-9]+)*$"
_JOINT = r"\b[-‐‑]\b"
_INNER_APOSTROPHE = "’"  # Any other apostrophe may be a quotation mark, and becomes `'`.
_LETTER = r"^\p{L}$"
_CLITIC = r"(?i)^(s|t|d|m|ll|re|ve)$"
_MARK_IN_A_TERM = r"""[,.:()/"“”']|\band\b"""
_SHORTEST_BARE_KEY = 4  # `the` is not `thé`, nor `saa` `sää`.


def _tokens(words: pl.Expr, inner_apostrophe: str = _INNER_APOSTROPHE) -> pl.Expr:
    plain = words.str.normalize("NFKC").str.replace_all("’", "'", literal=True).str.replace_all(_JOINT, " ")
    return plain.str.replace_all(r"\b'\b", inner_apostrophe).str.extract_all(_TOKEN)


def ended_tokens(words: pl.Expr) -> pl.Expr:
    """Return each row's tokens and a null, so that no run of them reaches into the next row's."""
    return pl.concat_list(_tokens(words), pl.lit(None, pl.String))


def as_in_keys(tokens: pl.Series) -> pl.Series:
    """In a key, `3'UTR` is `3' UTR`."""
    return tokens.replace(_INNER_APOSTROPHE, "'")


def keys_of(terms: pl.Series) -> pl.Series:
    """Join each term's tokens by spaces. Most terms are plain words, and so are their own key."""
    rest = (~terms.str.contains(_PLAIN_WORDS)).arg_true()
    keys = pl.select(_tokens(pl.lit(terms.gather(rest)), "'").list.join(" ")).to_series()
    return terms.clone().scatter(rest, keys)


def as_phrase(joined: pl.Expr) -> pl.Expr:
    """Take the spaces before marks out of tokens that were joined by spaces, to show them."""
    return joined.str.replace_all(f" {_INNER_APOSTROPHE} ", "'").str.replace_all(" ([,.:'])", "${1}")


def bare_words(tokens: pl.Series) -> list[pl.DataFrame]:
    """Return the ways to read these tokens without accents: each `word`, with the `start` and `end` of its tokens.

    In the first way, `Lima` can be found in `Lima's`. In the last, `Crohn's`, `St.` and `U.S.` are single words. Other
    marks stay, since they may part two concepts.
    """
    token, before, after = (pl.col("token").shift(step) for step in (0, 1, -1))
    # A sentence may end in `vitamin A.`, and an item begin with `b.`, so a single letter needs a further sign.
    is_last_initial = (token.shift(2) == ".") & token.shift(3).str.contains(r"^\p{L}{1,2}$")
    is_among_initials = before.str.contains(_LETTER) & (
        (after.str.contains(_LETTER) & (token.shift(-2) == ".")) | is_last_initial
    )
    is_genus = before.str.contains(r"^\p{Lu}$") & after.str.contains(r"^\p{Ll}")
    is_title = before.str.contains(r"^\p{Lu}\p{Ll}$")
    ends_abbreviation = (token == ".") & (is_among_initials | is_genus | is_title)
    is_silent = (token == _INNER_APOSTROPHE) | ((token == "'") & before.str.ends_with("s")) | ends_abbreviation
    goes_on = (before == _INNER_APOSTROPHE) | (ends_abbreviation.shift() & token.str.contains(_LETTER))
    places = tokens.to_frame("token").with_row_index("start")
    places = places.with_columns(
        word=without_accents(token.str.to_lowercase()).str.replace("&", "and", literal=True),
        end=pl.col("start") + 1,
        is_silent=is_silent.fill_null(False),
        has_clitic=((before == _INNER_APOSTROPHE) & token.str.contains(_CLITIC)).fill_null(False),
        number=(~(is_silent | goes_on).fill_null(False)).cum_sum(),
    )
    if not places["is_silent"].any():
        return [places]
    words = places.filter(~pl.col("is_silent")).group_by("number", maintain_order=True)
    joined = pl.col("word").str.join("", ignore_nulls=False)
    return [places, words.agg(joined, pl.first("start"), pl.last("end", "has_clitic"))]


def bare_keys(terms: pl.DataFrame) -> pl.DataFrame:
    """Return each term's `value` with its `key` in bare words, and a further one without any marks."""
    key = pl.col("key")
    is_plain = key.str.contains(_PLAIN_WORDS) & ~key.str.contains(" and ", literal=True)
    terms = terms.filter(key == key.str.to_lowercase()).select("value", "key")
    ended = ended_tokens(pl.col("value"))
    tokens = terms.filter(~is_plain).select("value", token=ended).with_row_index("term").explode("token")
    words = bare_words(tokens["token"])[-1].drop_nulls("word")
    words = tokens.select("term", "value")[words["start"]].with_columns(words["word"])
    marked = words.group_by("term", maintain_order=True).agg(pl.first("value"), key=pl.col("word").str.join(" "))
    without_marks = key.str.replace_all(_MARK_IN_A_TERM, "").str.extract_all(r"\S+").list.join(" ")
    found = pl.concat([terms.filter(is_plain), *(marked.select("value", one) for one in (key, without_marks))])
    return found.filter(key.str.len_chars() >= _SHORTEST_BARE_KEY, key.str.contains(r"\p{L}{3}"))
