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
_MARK_IN_A_TERM = r"""[,.:()/"“”]|\band\b"""
_SHORTEST_BARE_KEY = 4  # `the` is not `thé`, nor `saa` `sää`.


def tokens_of(words: pl.Expr) -> pl.Expr:
    plain = words.str.normalize("NFKC").str.replace_all("’", "'", literal=True).str.replace_all(_JOINT, " ")
    return plain.str.replace_all(r"\b'\b", _INNER_APOSTROPHE).str.extract_all(_TOKEN)


def keys_of(terms: pl.Series) -> pl.Series:
    """Join each term's tokens by spaces. Most terms are plain words, and so are their own key."""
    rest = (~terms.str.contains(_PLAIN_WORDS)).arg_true()
    return terms.clone().scatter(rest, pl.select(tokens_of(pl.lit(terms.gather(rest))).list.join(" ")).to_series())


def as_phrase(joined: pl.Expr) -> pl.Expr:
    """Take the spaces before marks out of tokens that were joined by spaces, to show them."""
    return joined.str.replace_all(f" {_INNER_APOSTROPHE} ", "'").str.replace_all(" ([,.:'])", "${1}")


def _bare(tokens: pl.Expr) -> pl.Expr:
    return without_accents(tokens.str.to_lowercase()).str.replace_many(["&", "ß"], ["and", "ss"])


def bare_keys(terms: pl.DataFrame) -> pl.DataFrame:
    """Return each term's `value` with its `key` as it is without accents and apostrophes, and without any marks."""
    key = pl.col("key")
    is_plain = key.str.contains(_PLAIN_WORDS) & ~key.str.contains(" and ", literal=True)
    terms = terms.filter(key == key.str.to_lowercase()).select("value", "key", is_plain=is_plain)
    with_marks = _bare(key.str.replace_all(f" {_INNER_APOSTROPHE} | '", ""))
    without_marks = with_marks.str.replace_all(_MARK_IN_A_TERM, "").str.extract_all(r"\S+").list.join(" ")
    marked = (terms.filter(~pl.col("is_plain")).select("value", key=one) for one in (with_marks, without_marks))
    return pl.concat([terms.filter("is_plain").drop("is_plain"), *marked]).filter(
        key.str.len_chars() >= _SHORTEST_BARE_KEY, key.str.contains(r"\p{L}{3}")
    )


def bare_words(tokens: pl.Series) -> list[pl.DataFrame]:
    """Return the ways to read these tokens without accents: each `word`, with the `start` and `end` of its tokens.

    In one way, `Crohn's` and `St.` are single words, and in the other `Lima` can be found in `Lima's`. Other marks
    stay, since they may part two concepts.
    """
    token, before, after = (pl.col("token").shift(step) for step in (0, 1, -1))
    is_initial = before.str.contains(r"^\p{Lu}$") & after.str.contains(r"^\p{Ll}")
    ends_abbreviation = (token == ".") & (before.str.contains(r"^\p{Lu}\p{Ll}$") | is_initial)
    is_silent = (token == _INNER_APOSTROPHE) | ((token == "'") & before.str.ends_with("s")) | ends_abbreviation
    places = tokens.to_frame("token").with_row_index("start")
    places = places.with_columns(
        word=_bare(token),
        end=pl.col("start") + 1,
        is_silent=is_silent.fill_null(False),
        number=before.ne_missing(_INNER_APOSTROPHE).cum_sum() - is_silent.fill_null(False).cum_sum(),
    )
    if not places["is_silent"].any():
        return [places]
    words = places.filter(~pl.col("is_silent")).group_by("number", maintain_order=True)
    return [places, words.agg(pl.col("word").str.join("", ignore_nulls=False), pl.first("start"), pl.last("end"))]
