import pytest

import errandry
from errandry.reading.files import check_plot, check_replaceable, starting_with
from errandry.training.plots import plot_series


def test_only_a_missing_file_an_empty_one_or_one_of_the_kind_may_be_replaced(write, tmp_path):
    is_page = starting_with(b"<html>")
    for path in (tmp_path / "missing", write("empty", ""), write("page", "<html>earlier")):
        check_replaceable(path, is_page, "a page")
    with pytest.raises(errandry.InputError, match="notes: it exists and is not a page"):
        check_replaceable(write("notes", "about <html>"), is_page, "a page")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "notes", "page"]


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_plot_is_told_from_a_drawing_in_any_format(write, tmp_path, suffix):
    plot_series([1, 2], "x", {"a": [1, 2], "b": [2, 1]}, "title", path := tmp_path / f"plot{suffix}")
    check_plot(path)
    path.write_bytes(path.read_bytes().replace(b"Matplotlib", b"Inkscape"))
    with pytest.raises(errandry.InputError, match="not a plot"):
        check_plot(path)
