"""An output replaces only an earlier output of its own kind."""

import pytest

import errandry
from errandry.files import check_replaceable, starting_with


def test_only_a_missing_file_an_empty_one_or_one_of_the_kind_may_be_replaced(write, tmp_path):
    is_page = starting_with(b"<html>")
    for path in (tmp_path / "missing", write("empty", ""), write("page", "<html>earlier")):
        check_replaceable(path, is_page, "a page")
    with pytest.raises(errandry.InputError, match="notes: it exists and is not a page"):
        check_replaceable(write("notes", "about <html>"), is_page, "a page")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "notes", "page"]
