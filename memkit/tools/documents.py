"""The tools for notes and documents, and the one that orients an agent."""

from typing import Annotated

from memkit import blocks
from memkit.tools import showing
from memkit.tools.tool import Call, tool
from memkit.tools.values import IdOrName, Page, VersionNumber, hint
from memkit.tools.wording import one_line


@tool(writes=False)
def about(call: Call) -> str:
    """Start here: how the person wants things done, in their words, the notes, and the facts
    that matter most.
    """
    memory = call.memory
    parts = [blocks.about(memory.about(), memory.policy)]
    if concepts := memory.top(memory.policy.session_concepts):
        parts.append(f"What matters most:\n{showing.found(memory, concepts)}")
    return "\n\n".join(filter(None, parts)) or "Nothing has been saved about the person yet."


@tool(writes=True)
def set_notes(call: Call, text: str) -> str:
    """Replace your standing rules for this project, shown in every conversation. At most 4 KB.
    Include the rules that still hold.
    """
    call.memory.set_notes(text)
    return "The notes are replaced." if text.strip() else "The notes are cleared."


@tool(writes=True)
def write_document(
    call: Call,
    name: Annotated[str, hint("Short, not a number. The same name again updates it.")],
    text: Annotated[str, hint("The whole body.")],
    title: str | None = None,
) -> str:
    """Keep longer prose of your own, such as a plan or a decision. Read it with load_memory."""
    document = call.memory.write(name, text, title=title)
    return f"Saved {one_line(document.name)} as #{document.id}, version {document.version}."


@tool(writes=False)
def list_documents(call: Call, page: Page = 1) -> str:
    """List the documents."""
    documents = call.memory.documents()
    if not documents:
        return "There are no documents."
    return showing.paged(
        call.memory, documents, page, lambda part: showing.titles(call.memory, part)
    )


@tool(writes=False)
def search_documents(call: Call, query: str) -> str:
    """Find documents that contain a phrase. A trailing * makes the last word a prefix."""
    found = call.memory.search_documents(query, k=call.memory.policy.tool_hits)
    if not found:
        return "No document has that phrase. Try fewer words, or load_memory to search by meaning."
    return showing.found(call.memory, found)


@tool(writes=False)
def document_versions(call: Call, name: IdOrName, page: Page = 1) -> str:
    """List a document's versions of the last 30 days."""
    zone = call.memory.policy.zone
    lines = [
        f"version {each.version} [{each.written_at.astimezone(zone):%Y-%m-%d %H:%M}] "
        f"{one_line(each.text)}"
        for each in call.memory.versions(name)
    ]
    return showing.paged(call.memory, lines, page, "\n".join)


@tool(writes=True)
def revert_document(call: Call, name: IdOrName, version: VersionNumber) -> str:
    """Restore an earlier version of a document, or of `notes`."""
    document = call.memory.revert(name, version)
    return f"Restored version {version} of #{document.id}. It is now version {document.version}."
