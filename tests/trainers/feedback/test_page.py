"""The rating page in Chromium, on a run whose trainer the test plays."""

import base64
import io

import pytest
from PIL import Image

from coachbox.runlog.records.scene import Clip
from coachbox.trainers.feedback.browser.run_backend import RunBackend
from support.played_trainers import block_at

PIXEL = """([id, across]) => {
  const canvas = document.querySelector(`#${id}-clip canvas`);
  return canvas && [...canvas.getContext("2d").getImageData(canvas.width * across, 9, 1, 1).data];
}"""


@pytest.fixture
def page(tab, breeder):
    from coachbox.trainers.feedback.browser.page import rating_page

    app = rating_page(RunBackend(breeder.run, "ann", resume="").act, "r", "ann")
    tab.page.goto(app.launch(server_port=0, prevent_thread_lock=True, quiet=True)[1])
    yield tab.page
    app.close()


def test_scenes_and_frames_play_and_traces_stand_in(page, tab, breeder, until):
    Image.new("RGB", (8, 8), "red").save(png := io.BytesIO(), "png")
    red = Clip(caption="", frames=[base64.b64encode(png.getvalue()).decode()] * 2)
    breeder.tell(subject="clips", measures=("It foresaw 2 of 3",))
    breeder.ask_clips("x", (block_at(0), red))
    breeder.ask_clips("y")
    until(lambda: page.evaluate(PIXEL, ["b", 0.5]) == [255, 0, 0, 255])
    assert [page.evaluate(PIXEL, ["a", across])[3] for across in (0.25, 0.75)] == [255, 0]
    tab.shows("the episode has ended", "#b-note")
    tab.shows("It foresaw 2 of 3")
    assert not page.is_visible("#comment")
    tab.rate("Question x", "d")
    tab.shows("height: 0 to 3", "#a-clip")
    tab.rate("Question x", "b")
    tab.shows("Question y", "#query")
    until(lambda: page.locator("#b-clip polyline").count() == 1)
    tab.rate("Question y", "t")
    until(lambda: breeder.waiting == [("x", {"prefer": "b"}), ("y", {"prefer": "tie"})])


def test_a_key_that_did_not_count_is_told_until_one_does(page, tab, breeder):
    for name in "xyz":
        breeder.ask(name)
    tab.rate("Query x", "4")
    tab.shows("Saved ★★★★☆")
    page.context.set_offline(True)
    tab.rate("Query y", "3")
    tab.shows("Not saved: no connection")
    page.context.set_offline(False)
    page.evaluate("""() => {
      document.querySelector("#choices").classList.add("early");
      document.querySelector("[data-stars]").click();
      document.querySelector("#choices").classList.remove("early");
    }""")
    breeder.tell(progress="a later poll")
    tab.shows("a later poll")
    assert page.inner_text("#receipt") == "Not saved: too quick"
    tab.rate("Query y", "2")
    tab.shows("Saved ★★☆☆☆")
    assert breeder.waiting == [("x", {"stars": 4}), ("y", {"stars": 2})]


def test_a_query_outlasts_a_reload_and_the_end_is_told(page, tab, breeder, until):
    tab.shows("Own query")
    page.keyboard.type("oHalf a th")
    page.reload()
    page.wait_for_selector("#query-dialog[open]")
    assert page.input_value("#own") == "Half a th"
    page.keyboard.press("Enter")
    until(lambda: breeder.waiting == [("query", {"text": "Half a th"})])
    breeder.finish(findings=("It won 5.",), prompt="<b>Be brief.</b>")
    for words in ("It won 5.", " export r", "<b>Be brief.</b>"):
        tab.shows(words)


def test_a_phone_has_room_for_code_and_its_differences(page, tab, breeder):
    page.set_viewport_size({"width": 375, "height": 667})
    code = "def f():\n    return {}\n" + "# more\n" * 80
    breeder.ask("x")
    breeder.ask("y", code.format("north"), code.format("south"))
    for query, key in (("Query x", "3"), ("Query y", "h")):
        tab.shows(query)
        assert page.locator("#controls").bounding_box()["height"] < 667 / 4
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        tab.rate(query, key)
    tab.shows("north", "#a mark")
    assert page.locator("mark").all_inner_texts() == ["north", "south"]
    assert "monospace" in page.evaluate("getComputedStyle(document.querySelector('#a')).fontFamily")
    page.keyboard.press("PageDown")
    page.wait_for_function("scrollY > 300")
