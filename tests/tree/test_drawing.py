from xml.etree import ElementTree

import errandry


def test_dot_names_nodes_by_path_and_keeps_text_as_text(mission):
    loaded = mission("""tree: {sequence: [{work: {label: '"]; x [<b>:\\'}}, work, work]}""")
    drawing = errandry.draw(loaded, "dot")
    assert drawing == errandry.draw(loaded, "dot")
    assert "tree -> tree_2" in drawing
    assert r'label="work(label=\"]; x [<b>:\\)"' in drawing


def test_svg_needs_no_graphviz_keeps_text_as_text_and_shows_the_plan(mission):
    loaded = mission(
        """tree: {sequence: [{work: {label: '<b>&"'}}, use, {achieve: marked(a)}]}""", **{"tree.sequence.1": "prepare"}
    )
    texts = [each.text for each in ElementTree.fromstring(errandry.draw(loaded, "svg", plan=True)).iter() if each.text]
    assert {'work(label=<b>&")', "achieve marked(a)", "requires not marked(thing)", "effects ready()"} <= set(texts)
