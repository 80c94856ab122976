import re

from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.retrievers import BaseRetriever

from exercises.checks import expect, predicted


class Shelf(BaseRetriever):
    """Finds the passages filed under a query: {query: [(source, text)]}."""

    passages: dict

    def _get_relevant_documents(self, query, **_):
        found = self.passages.get(query, [])
        return [Document(text, metadata={"source": source}) for source, text in found]


def lost_sources(answer):
    for size, origins in [
        (60, {"apple": {"source": "apples.md"}, "pear": {"source": "pears.md"}}),
        (90, {w: {"source": "fruit.pdf", "page": n} for n, w in enumerate(["fig", "lime"], 1)}),
    ]:
        words = {fruit: [f"{fruit}-{n}" for n in range(25)] for fruit in origins}
        pages = [Document(" ".join(words[f]), metadata=dict(origins[f])) for f in origins]
        chunks = answer.split(pages, size)
        expect(
            isinstance(chunks, list) and all(isinstance(chunk, Document) for chunk in chunks),
            "Return a list of Documents. A plain string has nowhere to keep its source.",
        )
        expect(
            {word for chunk in chunks for word in chunk.page_content.split()}
            >= {word for page in words.values() for word in page},
            "Some of the text is in no chunk, so no search could ever find it.",
        )
        for chunk in chunks:
            text = chunk.page_content
            expect(len(text) <= size, f"A chunk has {len(text)} characters, with size={size}.")
            fruits = [fruit for fruit in origins if fruit in text]
            expect(
                len(fruits) == 1, "A chunk mixes two pages, so it has no one source.", it_is=text
            )
            expect(
                origins[fruits[0]].items() <= chunk.metadata.items(),
                "A chunk does not know where it came from, so the agent could not cite it.",
                its_page_has=origins[fruits[0]],
                the_chunk_has=chunk.metadata,
            )


def _sources_are_beside(found, result):
    """Whether each passage's own source is the nearest one before it, or each one's after it."""
    names = "|".join(re.escape(source) for source, _ in found)
    sides = [(source, *result.split(text, 1)) for source, text in found]
    return all(re.findall(names, before)[-1:] == [s] for s, before, _ in sides) or all(
        re.findall(names, after)[:1] == [s] for s, _, after in sides
    )


def search_tool(answer):
    passages = {
        "limits": [("team.md", "Team allows 600 a minute."), ("free.md", "Free allows 60.")],
        "support": [
            ("help.txt", "The help desk opens at nine."),
            ("faq.md", "Most questions get a reply in a day."),
            ("help.txt", "It is closed on Sundays."),
        ],
    }
    search = answer.build_search_tool(Shelf(passages=passages))
    for query, found in passages.items():
        result = search.invoke({"query": query})
        expect(isinstance(result, str), "A model reads text, so return one string.", got=result)
        for source, text in found:
            expect(
                text in result,
                f"The retriever found a passage for {query!r} that the model would never see.",
                the_passage=text,
                your_tool_returned=result,
            )
            expect(
                source in result,
                f"The model gets the passage, but cannot cite it: nothing says it is in {source}.",
                your_tool_returned=result,
            )
        expect(
            "page_content=" not in result,
            "Whole Documents were pasted in as Python prints them. Give only the text and source.",
            your_tool_returned=result,
        )
        expect(
            _sources_are_beside(found, result),
            "The model cannot tell which passage is from which file. Put each source beside it.",
            your_tool_returned=result,
        )
    result = search.invoke({"query": "bread"})
    expect(
        not any(text in result for found in passages.values() for _, text in found),
        "The tool returned passages that the retriever did not find for this query.",
    )
    expect(
        any(character.isalpha() for character in result),
        "When nothing is found, the model gets an empty result, and may start guessing.",
    )


def predict_search(answer):
    embedded = []

    class Counting(DeterministicFakeEmbedding):
        def embed_documents(self, texts):
            return [self.embed_query(text) for text in texts]

        def embed_query(self, text):
            embedded.append(text)
            return super().embed_query(text)

    search = answer.build(Counting(size=8))
    to_build = len(embedded)
    found = answer.look_up(search)
    predicted(answer, "TEXTS_EMBEDDED_TO_BUILD", to_build, "The index holds a vector per chunk.")
    predicted(
        answer,
        "TEXTS_EMBEDDED_TO_SEARCH",
        len(embedded) - to_build,
        "The chunks already have their vectors. What are those compared with?",
    )
    predicted(
        answer,
        "CHUNKS_FOUND",
        len(found),
        "The index ranks the chunks by similarity. Does it ever ask whether they are near enough?",
    )
