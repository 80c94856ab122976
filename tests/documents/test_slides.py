import random

from tests.documents.samples import text_box, write_slides
from tests.documents.test_reading import texts


def test_a_slide_with_no_title_is_not_put_under_the_last_one(tmp_path):
    first = text_box("In April") + text_box("Apollo", placeholder="title")
    path = write_slides(tmp_path / "a.pptx", first, text_box("Zeus"))
    assert texts(path) == ["Apollo\nIn April", "Zeus"]


def test_text_boxes_are_read_as_they_stand_however_they_were_made(tmp_path):
    boxes = [("Basic", 0, 3), ("Pro", 100, 0), ("$5", 0, 50), ("$20", 100, 54)]
    boxes += [("One seat\nEmail", 0, 102), ("Ten seats\nPhone", 100, 100)]
    slides = [
        "".join(text_box(*box) for box in random.Random(n).sample(boxes, 6)) for n in range(9)
    ]
    expected = "Basic | Pro\n\n$5 | $20\n\nOne seat\n\nEmail\n\nTen seats\n\nPhone"
    assert texts(write_slides(tmp_path / "a.pptx", *slides)) == [expected] * 9
