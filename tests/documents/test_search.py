# ruff: noqa: RUF001
import random
import unicodedata

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding

from agentsteps.documents import ranking, terms, with_keywords
from step6_rag import build_retriever

# The question spells its words differently from the text: inflected, compounded or unspaced.
LANGUAGES = {
    "english": ("Who suspends keys?", "Suspending a key is rare.", "Who knows the way?"),
    "korean": ("출시일이 언제인가요?", "제품의 출시일은 3월입니다.", "회의는 월요일에 열립니다."),
    "chinese": ("图书馆几点关门", "我们的图书馆晚上九点关门。", "公园早上六点开放。"),
    "japanese": (
        "図書館は何時に閉まりますか",
        "図書館は九時に閉まる。",
        "公園は朝から開いています。",
    ),
    "thai": ("ห้องสมุดปิดกี่โมง", "ห้องสมุดของเราปิดตอนสามทุ่ม", "สวนสาธารณะเปิดตอนเช้า"),
    "arabic": ("مكتبة", "تُغْلَقُ المَكْتَبَةُ مساءً", "تفتح الحديقة صباحا"),
    "hindi": ("किताबें कहाँ हैं", "किताब मेज़ पर रखी है", "कुत्ता बाहर बैठा है"),
    "russian": ("Где библиотека?", "В библиотеке тихо.", "В парке шумно."),
    "greek": ("ΒΙΒΛΙΟΘΗΚΗ", "Το ωράριο της βιβλιοθήκης.", "Το πάρκο ανοίγει νωρίς."),
    "turkish": ("İZMİR KİTAPLIK", "Izmir'deki kitaplıklarımızdan biri.", "Parklar erken açılır."),
    "vietnamese": ("thu vien dong cua", "Thư viện đóng cửa lúc chín giờ.", "Chợ mở rất sớm."),
    "german": ("Frist Kündigung", "Die Kündigungsfrist beträgt ein Jahr.", "Die Miete ist fällig."),
    "spanish": ("cancion", "Las canciones suenan.", "Los parques abren temprano."),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_question_finds_its_passage_in_any_script(folder, language):
    question, right, wrong = LANGUAGES[language]
    retriever = build_retriever(folder({"a.txt": wrong, "b.txt": right}))
    best, other = retriever.invoke(unicodedata.normalize("NFD", question))
    assert (best.metadata["source"], best.metadata["relevant"]) == ("b.txt", True)
    assert other.metadata["source"] == "a.txt"


def test_the_three_best_come_back_and_say_whether_they_are_relevant():
    retriever = build_retriever()
    found = retriever.invoke("What does the error LK-7731 mean?")
    assert len(found) == 3
    assert "LK-7731" in found[0].page_content
    assert found[0].metadata == {"source": "larkspur-api.md", "relevant": True}
    for query in ("Who painted the Mona Lisa?", "김치찌개 끓이는 법", "", "?!"):
        assert [d.metadata["relevant"] for d in retriever.invoke(query)] == [False] * 3


@pytest.mark.parametrize("text", ["Only this.", "***", ("Again and again. " * 20 + "\n\n") * 4])
def test_few_chunks_are_neither_padded_nor_repeated(folder, text):
    assert len(build_retriever(folder({"a.md": text})).invoke("only again")) == 1


def test_copies_of_a_file_count_once(folder):
    copies = dict.fromkeys(["plan (1).md", "plan.md", "old/plan.md"], "The launch date is 3 May.")
    retriever = build_retriever(folder(copies | {"news.md": "We moved the launch to 9 June."}))
    found = retriever.invoke("What is the launch date?")
    assert [d.metadata["source"] for d in found] == ["plan.md", "news.md"]
    assert retriever.invoke("the old launch date")[0].metadata["source"] == "old/plan.md"


def test_a_passage_is_found_by_its_path(folder):
    files = {"2023/trip.md": "We go to Rome.", "2024/trip.md": "We go to Oslo.", "todo.md": "Milk"}
    retriever = build_retriever(folder(files))
    for question, source in ("The 2024 trip", "2024/trip.md"), ("What is in todo.md?", "todo.md"):
        assert retriever.invoke(question)[0].metadata == {"source": source, "relevant": True}


def test_a_slightly_nearer_vector_does_not_outvote_the_path():
    chunks = [
        Document(f"In {city}.", metadata={"source": f"{year}/trip.md"})
        for year, city in [(2023, "Rome"), (2024, "Oslo")]
    ]
    found = list(zip(chunks, [0.56, 0.5], strict=True))
    blended = with_keywords(lambda *_: found, chunks, DeterministicFakeEmbedding(size=1))
    assert blended("The 2024 trip", 1)[0][0].page_content == "In Oslo."


def test_a_late_chunk_is_found_by_its_heading_and_starts_with_it(folder):
    filler = "Some other words stand here. " * 18
    text = "".join(
        f"# {h}\n{filler}\n\nIt takes {n} days.\n" for h, n in [("Visas", 9), ("Refunds", 4)]
    )
    found = build_retriever(folder({"a.md": text})).invoke("How many days do refunds take?")
    assert found[0].page_content.startswith("Refunds\n") and "4 days" in found[0].page_content
    assert all("\n" in d.page_content for d in found)  # a heading alone is no passage


def test_past_the_nearest_vectors_both_kinds_of_match_are_still_found():
    chunks = [Document(f"note {n}", metadata={"source": "a.md"}) for n in range(1000)]
    cosines = np.sort(np.random.default_rng(0).normal(0.1, 0.05, 1000))[::-1]
    cosines[0], asked = 0.8, []

    def search(query, k):
        asked.append(k)
        return list(zip(chunks[:k], cosines, strict=False))

    blended = with_keywords(search, chunks, DeterministicFakeEmbedding(size=1))
    assert {d.page_content for d, _ in blended("900", 2)} == {"note 0", "note 900"}
    assert asked == [ranking.NEAREST]


def test_digits_of_any_script_are_one_number():
    western, *others = (terms.terms(terms.words(n)) for n in ("47", "\u0664\u0667", "\uff14\uff17"))
    assert others == [western, western]


@pytest.mark.parametrize("seed", range(3))
def test_any_text_has_the_same_terms_however_it_is_composed(seed):
    draw = random.Random(seed)
    ranges = [(32, 127), (0xA0, 0x700), (0x900, 0x1200), (0x3000, 0x3100), (0xAC00, 0xD7A4)]
    for _ in range(100):
        text = "".join(chr(draw.randrange(*draw.choice(ranges))) for _ in range(20))
        composed, decomposed = (terms.words(unicodedata.normalize(f, text)) for f in ("NFC", "NFD"))
        assert terms.terms(composed) == terms.terms(decomposed)
        plain = "".join(chr(draw.randrange(128)) for _ in range(40))
        assert [*terms.words(plain), "é"] == terms.words(plain + " é")


@pytest.mark.real_model
def test_the_real_embedder_finds_a_paraphrase_that_shares_no_word(folder):
    files = {"a.md": "Invoices fall due monthly.", "b.md": "My puppy barks at strangers."}
    best, other = build_retriever(folder(files)).invoke("noisy dog")
    assert (best.metadata, other.metadata["relevant"]) == (
        {"source": "b.md", "relevant": True},
        False,
    )
