"""Finding a thesaurus's ids, labels and synonyms in answers that are written in words."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count

import polars as pl

from evalgraph.ids.answer_markup import plain_words
from evalgraph.ids.tokens import as_in_keys, as_phrase, bare_keys, bare_words, ended_tokens, keys_of

# An id with a digit is looked up whole, so that E11 is not found in E11.9.
_ID = re.compile(r"https?://[^\s<>\"'`()\[\],;|]*[\w/]|(?<![\w.])(?=[\w:.-]*\d)\w(?:[\w:.-]*\w)?")
_SIGN_OF_ID = re.compile(r"[\d/]")  # Searching for this takes a fraction of the time that _ID does.
SENTENCE = r"\w[.!]$|^[-*•] |^\d+[.)] |(\S+\s+){6}"  # These are signs that an answer is no mere label.
_ACRONYM = r"^\p{Lu}{1,4}$"


def _with_sizes(terms: pl.DataFrame) -> pl.DataFrame:
    tokens = pl.col("key").str.split(" ").list
    return terms.with_columns(first=tokens.first(), size=tokens.len())


def terms_of(facts: pl.LazyFrame) -> pl.DataFrame:
    """Return each term's `value`, its tokens as one `key`, the `first` of them and their `size`. Labels come first."""
    is_word = (pl.col("kind") == "code") & ~pl.col("value").str.contains(r"\d")
    named = pl.concat([facts.filter(kind="label"), facts.filter((pl.col("kind") == "synonym") | is_word)])
    # A synonym such as ALL or CAT must not be found in every sentence with that word, so its case counts.
    is_acronym = (pl.col("kind") == "synonym") & pl.col("value").str.contains(_ACRONYM)
    folded = pl.when(is_acronym).then("value").otherwise(pl.col("value").str.to_lowercase())
    terms = named.filter(pl.col("value").str.contains(r"\w")).select("value", key=folded).collect()
    return _with_sizes(terms.with_columns(keys_of(terms["key"])))


def bare_terms_of(terms: pl.DataFrame) -> pl.DataFrame:
    """Return these terms as they are found under `--fold punctuation`."""
    return _with_sizes(bare_keys(terms))


def possible_ids(answer: str) -> Iterable[re.Match[str]]:
    return _ID.finditer(answer) if _SIGN_OF_ID.search(answer) else ()


def _pieces(answers: pl.Series, is_id: Callable[[str], bool]) -> pl.DataFrame:
    """Cut the answers at their ids. Each row has the `answer`'s number, some `words`, and the `id` after them."""
    rows = list[tuple[int, str, str | None]]()
    for number, answer in enumerate(map(plain_words, answers)):
        start = 0
        for found in possible_ids(answer):
            if is_id(found[0]):
                rows.append((number, answer[start : found.start()], found[0]))
                start = found.end()
        rows.append((number, answer[start:], None))
    return pl.DataFrame(rows, {"answer": pl.UInt32, "words": pl.String, "id": pl.String}, orient="row")


def _occurrences(tokens: pl.Series, terms: pl.DataFrame) -> pl.DataFrame:
    """Join the runs of tokens with the terms. A run grows by a token as long as a longer term begins as it does."""
    longest = terms.group_by("first").agg(longest=pl.col("size").max())
    runs = tokens.to_frame("key").with_row_index("start").join(longest, left_on="key", right_on="first")
    found = []
    for size in count(1):
        found.append(runs.join(terms.filter(size=size), on="key").select("start", "size", "key", "value", "order"))
        if (runs := runs.filter(pl.col("longest") > size, pl.col("key").is_not_null())).is_empty():
            break
        runs = runs.with_columns(pl.col("key") + " " + tokens.gather(runs["start"] + size))
    return pl.concat(found)


def _bare_occurrences(tokens: pl.Series, terms: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for words in bare_words(tokens):
        found = _occurrences(words["word"], terms)
        # `author's` is not `Authors`, whereas `Crohn's disease` is `Crohns disease`.
        found = found.filter((found["size"] > 1) | ~words["has_clitic"].gather(found["start"]))
        start, end = words["start"].gather(found["start"]), words["end"].gather(found["start"] + found["size"] - 1)
        yield found.with_columns(start=start, size=end - start)


def _as_written(found: pl.DataFrame, tokens: pl.Series) -> pl.Series:
    places = found.select("start", "size").iter_rows()
    return pl.Series([" ".join(tokens[start : start + size]) for start, size in places], dtype=pl.String)


def _spellings_chosen(found: pl.DataFrame, tokens: pl.Series) -> pl.DataFrame:
    """Of the terms at one place, keep the one that is spelt as the answer spells it, or else the thesaurus's first."""
    is_tied = pl.struct("start", "size").is_duplicated()
    tied = found.filter(is_tied)
    tied = tied.sort(pl.col("value") != _as_written(tied, tokens), "order")
    return pl.concat([found.filter(~is_tied), tied.unique(["start", "size"], keep="first")])


def _without_overlaps(found: pl.DataFrame, tokens: int) -> pl.DataFrame:
    """Of two terms that overlap, the longer counts, or else the earlier."""
    found = found.sort(pl.col("key").str.len_chars(), "start", descending=[True, False])
    is_taken, kept = bytearray(tokens), []
    for row, (start, size) in enumerate(found.select("start", "size").iter_rows()):
        if 1 not in is_taken[start : start + size]:
            is_taken[start : start + size] = [1] * size
            kept.append(row)
    return found[kept]


def terms_in(
    answers: pl.Series, terms: pl.DataFrame, is_id: Callable[[str], bool], bare_terms: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Return the terms and ids that stand in the answers as whole words, in order.

    `answer` is a position in `answers`, and `written` an id, or a term as the thesaurus spells it. Where only one of
    the `bare_terms` fits, `otherwise` has the answer's words.
    """
    ended = ended_tokens(pl.col("words"))  # The null at a piece's end is the place of its id.
    places = _pieces(answers, is_id).select("answer", "id", token=ended).explode("token")
    tokens, terms = as_in_keys(places["token"]), terms.with_row_index("order")
    is_cased = pl.col("first") != pl.col("first").str.to_lowercase()
    found = pl.concat([_occurrences(tokens.str.to_lowercase(), terms), _occurrences(tokens, terms.filter(is_cased))])
    if bare_terms is not None:
        bare = pl.concat(_bare_occurrences(places["token"], bare_terms.with_row_index("order", terms.height)))
        found = pl.concat([found, bare.join(found, on=["start", "size"], how="anti")])
    found = _without_overlaps(_spellings_chosen(found, tokens), tokens.len())
    bare = found.filter(pl.col("order") >= terms.height)
    ids = places.select(pl.when(pl.col("token").is_null()).then("id")).to_series()
    found = places.select(
        "answer",
        written=ids.scatter(found["start"], found["value"]),
        otherwise=tokens.clear(tokens.len()).scatter(bare["start"], _as_written(bare, places["token"])),
    )
    return found.drop_nulls("written").with_columns(as_phrase(pl.col("otherwise")))
