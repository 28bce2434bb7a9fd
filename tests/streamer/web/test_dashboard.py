import pytest

from tests.conftest import unavailable
from tests.support import site
from tests.support.site import MARKUP


@pytest.fixture
def page(client):
    if not site.CHROMIUM:
        unavailable("no Chromium on the PATH")
    with site.browser() as browser:
        page, errors = browser.new_page(base_url=str(client.base_url), timezone_id="Asia/Tokyo", locale="en-GB"), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        yield page
        assert (errors, page.evaluate("window.hacked")) == ([], None)


def test_from_the_overview_to_an_alert_its_posts_and_a_trend(page):
    page.goto("/")
    page.get_by_role("link", name="Mood fell across the feed").click()
    page.get_by_text("Began 5 Mar 2025, 0").wait_for()  # 16:00 on the 4th in UTC
    page.get_by_role("button", name="Acknowledge").click()
    page.get_by_text("Acknowledged").wait_for()
    page.get_by_role("link", name="All its posts").click()
    page.get_by_role("link", name="Older").wait_for()
    page.go_back()
    page.get_by_role("link", name="See their trend").click()
    box = page.locator(".chart .nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] - 40, box["y"] + box["height"] / 2)
    page.locator(".hovertext").wait_for()
    page.mouse.down()
    page.mouse.up()
    page.get_by_text("Newest first").wait_for()
    assert "since=2025-03-0" in page.url


def test_markup_in_posts_stays_inert(page):
    page.goto("/posts?query=hacked")
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_text("How it was read").wait_for()
    page.get_by_role("link", name="More by <b>eve</b>").click()
    page.locator(".chart svg").first.wait_for()
    page.get_by_role("link", name=MARKUP).wait_for()
    assert page.locator("main img, main script, main b").count() == 0


def test_a_watch_is_previewed_added_and_removed_by_keyboard(page):
    page.goto("/watches")
    page.get_by_label("Name").fill("tea")
    page.get_by_label("Query").fill("coffee")
    page.keyboard.press("Enter")
    page.get_by_text("Widen it with").wait_for()
    page.get_by_role("button", name="Add").press("Enter")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove tea").press("Enter")
    page.get_by_role("link", name="tea", exact=True).wait_for(state="detached")
