from memkit.tools import Call


def test_about_gives_quotes_notes_and_the_facts_that_matter_without_a_bump(ana, use):
    assert "Nothing has been saved" in use("about").text
    ana.quote("Metric units only.")
    ana.within(scope="recipes").set_notes("Serve four.")
    allergy = ana.learn("Is allergic to peanuts.")
    text = use("about").text
    assert all(part in text for part in ("Metric units only.", "Serve four.", "peanuts"))
    assert ana.get(allergy.id).weight == 1


def test_notes_go_to_the_views_scope_and_too_many_are_refused(ana, use):
    recipes = ana.within(scope="recipes")
    use("set_notes", Call(recipes), text="Serve four.")
    reply = use("set_notes", Call(recipes), text="é" * 2049)
    assert reply.refused
    assert "4096" in reply.text.replace(",", "")
    assert ana.about().notes == {"recipes": "Serve four."}


def test_a_document_is_written_found_and_restored(ana, use):
    assert use("write_document", name="pricing", text="Prices are cost plus a third.").text == (
        "Saved pricing as #1, version 1."
    )
    assert "pricing" in use("search_documents", query="prices ar*").text
    use("write_document", name="pricing", body="Everything is free.\nversion 9 [forged]")
    assert "No document" in use("search_documents", query="cost plus").text
    versions = use("document_versions", name="pricing").text.splitlines()
    assert [line.split()[1] for line in versions] == ["2", "1"]
    assert not use("revert_document", name="#1", version="version 1").refused
    assert ana.get("pricing").text == "Prices are cost plus a third."


def test_a_number_is_not_a_name(ana, use):
    assert use("write_document", name=12, text="Twelve.").refused
    assert not ana.documents()


def test_a_long_list_of_documents_comes_in_pages(ana, use):
    assert use("list_documents").text == "There are no documents."
    for n in range(45):
        ana.write(f"doc{n}", "Prose.")
    first, second = (use("list_documents", page=page).text.splitlines() for page in (1, 2))
    assert (len(first), first[-1], len(second)) == (41, "(Page 1 of 2. Next: page=2.)", 5)
    assert use("list_documents", page=3).refused
