import re
import tomllib

from hypothesis import given
from hypothesis import strategies as st

from harness.common.editing import set_in_toml

WORDS = {"a": '"a"', "b": "'b'", "c, ]": '"c, ]"', "#d": '"#d"', "e": '"""e"""', "é": r'"\u00e9"'}
GAPS = st.lists(st.sampled_from([" ", "\n", "\n  ", ' # note, "a"]\n']), max_size=2).map("".join)
ENTRIES = st.lists(st.tuples(GAPS, st.sampled_from(list(WORDS.values())), GAPS).map("".join), max_size=4)


@given(ENTRIES, st.booleans(), GAPS, st.lists(st.sampled_from(list(WORDS)), max_size=4))
def test_a_list_of_any_layout_gets_its_new_words_and_keeps_every_comment(entries, last_comma, gap, words):
    text = f"[t]\nlist = [{','.join(entries)}{',' * bool(last_comma and entries)}{gap}]  # after\nnext = 1\n"
    edited = set_in_toml(text, ("t", "list"), words)
    assert tomllib.loads(edited) == {"t": {"list": words, "next": 1}}
    assert re.findall("# .*", edited) == re.findall("# .*", text)
