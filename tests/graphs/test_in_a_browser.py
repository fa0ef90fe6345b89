"""The box editor and the drawings in real Chromium. There is no detector, so every box is drawn by hand."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import PATIENCE_MS, browsing, needs_browser, serving, settle
from tests.vision.support import RIDER, painted

pytestmark = needs_browser
WIDTH = 400  # of the photo


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SGG_LENS_DETECTOR", str(tmp_path_factory.mktemp("detector") / "absent"))
        with serving("--data", "simulated:50") as (address, _):
            yield address


class Editor:
    """Points are in the photo's pixels."""

    def __init__(self, page, address, folder):
        self.page = page
        painted().save(folder / "à cheval.png")
        page.goto(f"{address}/photo?check=false")
        page.locator("input[type=file]").set_input_files(folder / "à cheval.png")
        expect(page.locator(".editor image")).to_be_visible()
        settle(page)

    def on_screen(self, x, y):
        frame = self.page.locator(".editor").evaluate(
            "root => root.querySelector('image').getBoundingClientRect()"
        )
        return frame["x"] + x * frame["width"] / WIDTH, frame["y"] + y * frame["width"] / WIDTH

    def centre(self):
        """A swipe scrolls on by a chance distance. Playwright takes a photo under the fixed header to be in view."""
        self.page.locator(".editor .photo").evaluate("photo => photo.scrollIntoView({block: 'center'})")

    def drag(self, x1, y1, x2, y2):
        self.page.mouse.move(*self.on_screen(x1, y1))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(x2, y2), steps=2)
        self.page.mouse.up()

    def swipe(self, x1, y1, x2, y2):
        (x1, y1), (x2, y2) = self.on_screen(x1, y1), self.on_screen(x2, y2)
        touches = self.page.context.new_cdp_session(self.page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
            point = {"x": x1 + (x2 - x1) * step / 8, "y": y1 + (y2 - y1) * step / 8}
            touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        touches.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def rename(self, name):
        self.name.fill(name)
        self.name.press("Enter")

    def click(self, label):
        self.page.locator(".editor").get_by_role("button", name=label, exact=True).click()

    @property
    def name(self):
        return self.page.get_by_label("Name of the box")

    def taken(self, field="box"):
        """What Python holds, once it has every edit."""
        editor = self.page.locator(".editor")
        self.page.wait_for_function("root => !root.editor.pending.length", arg=editor.element_handle())
        return {box["name"]: box[field] for box in editor.evaluate("root => root.editor.data.boxes")}


def near(*box):
    return pytest.approx(list(box), abs=3)


def test_with_a_mouse(address, tmp_path):
    with browsing() as page:
        editor = Editor(page, address, tmp_path)
        for name, box in {"field": (1, 1, 398, 299), **RIDER}.items():  # without waiting for the page
            page.keyboard.press("Escape")
            editor.drag(box[2], box[1], box[0], box[3])
            editor.rename(name)
        assert editor.taken() == {"field": near(1, 1, 398, 299)} | {
            name: near(*RIDER[name]) for name in RIDER
        }

        for name in editor.taken():
            tag = page.locator(".editor text", has_text=name).bounding_box()
            page.mouse.click(tag["x"] + tag["width"] / 2, tag["y"] + tag["height"] / 2)
            expect(editor.name).to_have_value(name)
        page.keyboard.press("Escape")
        expect(editor.name).to_be_disabled()

        page.mouse.click(*editor.on_screen(370, 80))
        expect(editor.name).to_have_value("field")
        editor.drag(200, 100, 240, 100)  # within the selected box, on a smaller one
        editor.drag(279, 199, 299, 219)
        assert editor.taken()["man"] == near(200, 50, 299, 219) and editor.taken()["field"] == near(
            1, 1, 399, 299
        )
        page.keyboard.press("Control+z")
        assert editor.taken()["man"] == near(200, 50, 279, 199)

        colours = editor.taken("colour")
        page.mouse.click(*editor.on_screen(370, 80))
        page.keyboard.press("Delete")
        assert editor.taken("colour") == {name: colours[name] for name in RIDER}

        page.get_by_text("Boxes as a table").click()
        page.get_by_label("x1 of man").fill("9999")
        page.keyboard.press("Tab")
        expect(page.locator(".editor")).to_contain_text("x1 < x2")
        page.keyboard.type("60")
        page.keyboard.press("Tab")
        assert editor.taken()["man"] == near(200, 60, 279, 199)
        expect(page.get_by_label("x2 of man")).to_be_focused()
        page.get_by_label("name of hat").fill("man")
        page.keyboard.press("Enter")
        expect(page.get_by_label("name of man 2")).to_be_focused()
        assert page.locator(".editor text").all_text_contents() == ["horse", "man 1", "man 2"]

        boxes = editor.taken()
        settle(page)
        page.reload()
        expect(page.locator(".drawing")).to_contain_text("man 1")
        assert editor.taken() == boxes
        settle(page)
        with page.expect_download() as event:
            page.get_by_role("button", name="JSON").click()
        assert event.value.suggested_filename == "à-cheval-graph.json"
        assert [found["box"] for found in json.loads(event.value.path().read_text())["objects"]] == [
            *boxes.values()
        ]


def test_with_a_finger_on_a_phone(address, tmp_path):
    with browsing() as desktop:
        phone = desktop.context.browser.new_context(viewport={"width": 390, "height": 900}, has_touch=True)
        page = phone.new_page()
        page.set_default_timeout(PATIENCE_MS)
        editor = Editor(page, address, tmp_path)
        editor.centre()
        top = editor.on_screen(0, 0)[1]
        editor.swipe(200, 250, 204, 50)
        page.wait_for_timeout(1000)
        assert editor.on_screen(0, 0)[1] < top - 50 and editor.taken() == {}

        for name in ("horse", "man"):
            editor.click("Add box")
            editor.centre()
            editor.swipe(*RIDER[name])
            editor.rename(name)
        editor.centre()
        page.touchscreen.tap(*editor.on_screen(110, 240))
        expect(editor.name).to_have_value("horse")
        editor.swipe(110, 240, 110, 190)
        assert editor.taken() == {"horse": near(60, 80, 339, 239), "man": near(*RIDER["man"])}

        expect(page.locator(".drawing figure").last).to_contain_text("horse")
        before, after = (figure.bounding_box() for figure in page.locator(".drawing figure").all())
        assert before["x"] == after["x"] and after["y"] >= before["y"] + before["height"]
        assert all(text.bounding_box()["height"] >= 11 for text in page.locator(".graph text").all())


def test_scenes_has_its_row_on_a_laptops_screen_and_stacks_it_on_a_phone(address):
    with browsing(1280, 720) as page:
        page.goto(f"{address}/scenes")
        expect(page.locator(".drawing figure")).to_have_count(4)
        settle(page)
        boxes = [figure.bounding_box() for figure in page.locator(".drawing figure").all()]
        assert len({box["y"] for box in boxes}) == 1 and boxes[0]["y"] + boxes[0]["height"] < 720
        page.set_viewport_size({"width": 390, "height": 800})
        page.reload()
        expect(page.locator(".drawing figure")).to_have_count(4)
        settle(page)
        boxes = [figure.bounding_box() for figure in page.locator(".drawing figure").all()]
        assert len({box["x"] for box in boxes}) == 1 and boxes[0]["x"] + boxes[0]["width"] < 390


def test_a_drawing_follows_a_switch_of_theme(address):
    with browsing() as page:
        page.goto(f"{address}/scenes")
        paper = page.locator(".key rect").first
        expect(paper).to_have_css("fill", "rgb(255, 255, 255)")
        line = page.locator(".graph path").first
        light = line.evaluate("line => getComputedStyle(line).stroke")
        page.emulate_media(color_scheme="dark")
        expect(line).not_to_have_css("stroke", light)
        expect(paper).not_to_have_css("fill", "rgb(255, 255, 255)")
