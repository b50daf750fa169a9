import re

from hypothesis import given, settings
from hypothesis import strategies as st

from buildlint.model.conditions import ALWAYS, NEVER, Atom
from buildlint.model.values import MAX_ALTERNATIVES, MAX_COMBINATIONS, Piece, split

ATOMS = [Atom("switch", name) for name in "abc"]
CONDITIONS = [ALWAYS, *(atom.holds for atom in ATOMS), ~ATOMS[0].holds]
PIECES = st.builds(Piece, st.text("xy;", max_size=3), st.none(), st.sampled_from(CONDITIONS))


@settings(derandomize=True, deadline=None)
@given(st.lists(PIECES, max_size=5), st.sets(st.sampled_from(ATOMS)))
def test_the_words_in_one_build_are_those_of_its_text(pieces, switched_on):
    def there(parts):
        return [part.text for part in parts if part.when.assuming(switched_on.__contains__) is not NEVER]

    words = split(tuple(pieces), re.compile(";"))
    assert there(words) == [text for text in "".join(there(pieces)).split(";") if text]


def test_independent_pieces_do_not_multiply_without_end():
    pieces = tuple(Piece(f"-{number}", None, Atom("switch", "").holds) for number in range(500))
    words = split(pieces)
    assert len(words) < MAX_COMBINATIONS + 2 * MAX_ALTERNATIVES + 2 * len(pieces)
    assert words[-1].text.endswith("-499")
