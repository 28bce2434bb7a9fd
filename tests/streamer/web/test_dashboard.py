"""The dashboard in a real browser. Each test is one visit, since a server takes some time to start."""

import csv
import json
import os
import re
import subprocess
import time

import httpx
from playwright.sync_api import expect

from streamer import Watch
from tests.conftest import unavailable
from tests.support import DAY, HOUR, START, background, call, eventually, feed, iso, post, proxy, site, step, write
from tests.support.servers import webhook
from tests.support.site import MARKUP, POSTS

BRANDED = [
    one | {"brand": ("Alder", "Birch & Co")[number % 2], "url": f"https://example.com/{number}"}
    for number, one in enumerate(POSTS)
]
PAGES = (
    "/ /alerts /posts /themes /compare?field=brand /authors /trends?terms=coffee,bus /report /watches?query=bus".split()
)


def settled(page):
    page.locator("main h1").wait_for()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def number_in(text):
    return int(re.search(r"\d[\d,]*", text)[0].replace(",", ""))


def follow_count(page, link):
    """Clicks a number, checks it against the total of the list that opens, and comes back."""
    counted = number_in(link.inner_text())
    link.click()
    assert number_in(page.locator(".total").inner_text()) == counted > 0
    page.go_back()
    page.locator(".total").wait_for(state="detached")
    settled(page)


def texts(page):
    settled(page)
    return page.locator(".posts .text").all_inner_texts()


def test_an_open_incident_shows_everywhere_and_is_acknowledged_with_a_note(store, page):
    store.load([*POSTS, post("posted from the future", time.time() + 400 * DAY)])
    page.goto("/")
    expect(page.get_by_role("status")).to_contain_text("Finished")
    expect(page.locator(".standing")).to_contain_text("lower than usual")
    expect(page.locator(".readout")).to_contain_text("5 Mar 2025")
    expect(page.get_by_text("counts each voice once")).to_be_visible()

    page.goto(f"/authors?since={iso(START)}&until={iso(START + HOUR)}")
    page.locator("aside").get_by_role("link", name="Mood fell across the feed").click()
    expect(page.get_by_text("Began 5 Mar 2025, 0")).to_contain_text("Asia/Tokyo")  # 16:00 on the 4th in UTC
    page.get_by_label("Note").fill("<b>known</b> strike")
    page.keyboard.press("Enter")
    expect(page.locator("aside")).to_contain_text("“<b>known</b> strike”")
    assert "Acknowledged: <b>known</b> strike" in call("alerts", "--db", store.address)

    page.get_by_role("link", name="Alerts", exact=True).click()
    page.get_by_label("Acknowledged").select_option("true")
    expect(page.locator("main li")).to_have_count(1)
    page.get_by_label("State").select_option("ended")
    expect(page.get_by_text("No incident matches")).to_be_visible()
    page.locator("aside").get_by_role("link", name="Mood fell").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("aside")).not_to_contain_text("acknowledged")
    assert [(alert.acknowledged_at, alert.note) for alert in store.alerts()] == [(None, "")] * len(store.alerts())

    for address, status, words in (
        ("/nowhere", 404, "no such page"),
        ("/alerts/none", 200, "no alert"),
        ("/post?id=x", 200, "no such post"),
    ):
        assert page.goto(address).status == status
        expect(page.locator("main")).to_contain_text(words)


def test_every_number_leads_to_the_posts_that_it_counts(store, page):
    store.add_watches(
        Watch("bus", "bus OR train", muted=(next(one for one in POSTS[::-1] if "bus" in one["text"])["author"],))
    )
    store.load(BRANDED)
    window = f"since={iso(START + 30 * HOUR + 1234)}&until={iso(START + 90 * HOUR + 777)}"
    page.goto(f"/?watch=bus&{window}&by=day")
    for key in ("Home", "End"):
        page.locator(".plot").press(key)
        follow_count(page, page.locator(".readout a").first)
    follow_count(page, page.locator(".standing.chosen p a"))

    box = page.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + 50)
    expect(page.locator(".readout")).to_contain_text("2 Mar")
    counted = number_in(page.locator(".readout a").first.inner_text())
    page.mouse.click(box["x"] + 3, box["y"] + 50)
    assert number_in(page.locator(".total").inner_text()) == counted

    for address, links in (
        ("/themes?query=brand:Alder&", ["li .soft a[href^='/posts']", "td a.up", "td a.down"]),
        ("/compare?field=brand&query=bus OR pool&", ["td a", "td:nth-child(5) a", ".key a"]),
        ("/trends?terms=coffee,by the pool&", [".key:last-child a"]),
        ("/authors?", ["td:nth-child(2) a"]),
    ):
        page.goto(address + window)
        for link in links:
            follow_count(page, page.locator(link).first)

    page.goto("/")
    page.locator("aside").get_by_role("link", name="Mood fell").first.click()
    follow_count(page, page.locator(".figure a"))


def test_a_count_leads_to_its_posts_after_more_have_come(store, page):
    store.add_watches(Watch("bus", "bus"))
    store.load(BRANDED)
    counts = {
        "/?": ".standing:last-of-type p a",
        "/authors?": "td:nth-child(2) a",
        "/themes?query=bus&": "li .soft a[href^='/posts']",
        "/posts?": "td a",
    }
    for number, (address, link) in enumerate(counts.items()):
        page.goto(address)
        counted, target = page.locator(link).first.evaluate("(link) => [link.text, link.href]")
        store.load([one | {"id": f"{number}-{one['id']}"} for one in BRANDED[-400:]])
        page.goto(target)
        assert number_in(page.locator(".total").inner_text()) == number_in(counted)
    store.load([one | {"id": f"again-{one['id']}"} for one in BRANDED[-400:]])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all as CSV").click()
    assert len(list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))) == number_in(counted)
    page.get_by_role("link", name="that came since").click()
    expect(page.locator(".total")).not_to_have_text(f"{counted} posts")


def test_a_visitor_keeps_their_place_and_is_told_of_slips(store, page):
    store.load(POSTS)
    page.goto("/posts?offset=abc")
    page.locator(".posts .text").last.click()
    page.get_by_text("How it was read").wait_for()
    page.go_back()
    expect(page.locator(".posts .text").last).to_be_in_viewport()

    page.get_by_role("link", name="24h").press("Enter")
    expect(page.locator(".ranges [aria-current]")).to_have_text("24h")
    expect(page.get_by_role("link", name="24h")).to_be_focused()
    page.locator("aside").get_by_role("link", name="Mood fell").first.click()
    page.get_by_role("button", name="Acknowledge").press("Enter")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".ranges [aria-current]")).to_have_text("24h")

    page.locator(".picker summary").click()
    page.get_by_label("From").fill("2030-01-01T00:00")
    page.get_by_role("button", name="Apply").click()
    assert "after" in page.get_by_label("To", exact=True).evaluate("(input) => input.validationMessage")

    page.goto("/authors?query=bus or coffee")
    expect(page.get_by_role("note")).to_contain_text("write OR")
    page.goto("/compare?field=author")
    expect(page.get_by_text("These are the 20 commonest values")).to_be_visible()
    page.goto("/?watch=nope")
    expect(page.locator("main")).to_contain_text("There is no watch named nope")


def test_posts_are_searched_paged_corrected_and_exported(store, page):
    store.load(BRANDED)
    page.goto("/posts?query=bus or coffee")
    expect(page.get_by_role("note")).to_contain_text("write OR")
    page.get_by_label("Query").fill("brnad:Alder")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert").first).to_contain_text("No post has the field brnad")

    page.goto("/posts?query=bus&field=brand")
    page.get_by_role("row", name="Birch & Co").get_by_role("link").click()
    expect(page.get_by_label("Query")).to_have_value('bus brand:"Birch & Co"')
    wanted, first = [one.text for one in store.posts('bus brand:"Birch & Co"')], texts(page)
    store.load([post(f"late bus {n}", START + 95 * HOUR + n, brand="Birch & Co") for n in range(0, 3600, 100)])
    page.get_by_role("link", name="Next").click()
    page.get_by_role("link", name="Previous").wait_for()
    assert first + texts(page) == wanted[:60]

    item = page.locator(".posts li").first
    expect(item.get_by_role("link", name="original")).to_have_attribute("href", re.compile("https://example.com/"))
    item.locator("[aria-pressed=false]").first.click()
    expect(item).to_contain_text("corrected")
    assert store.post(item.get_attribute("data-key")).scored_by == "correction"

    page.goto("/posts?range=all")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all as CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["brand"]) == (store.status().posts, "Alder")
    assert len(rows) > 10_000

    page.goto("/posts?query=hacked")
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_text("How it was read").wait_for()
    page.get_by_role("link", name="<b>eve</b>").click()
    page.get_by_role("link", name=MARKUP).wait_for()
    assert page.locator("main img, main script, .posts b").count() == 0

    page.goto("/report?query=hacked OR strike")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("strike")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as Markdown").click()
    assert download.value.path().read_text().startswith("# ")


def test_a_colleague_in_another_zone_sees_the_same_view(store, page, new_page):
    store.load(POSTS)
    page.goto("/?by=minute")
    expect(page.get_by_text("Shown by hour")).to_be_visible()
    page.locator("summary").click()
    page.get_by_label("From").fill("2025-03-02T00:00")
    page.get_by_label("To", exact=True).fill("2025-03-05T00:00")
    page.get_by_label("Zone").select_option("Europe/Paris")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("summary")).to_have_text("2 Mar 2025, 00:00 to 5 Mar 2025, 00:00 · Europe/Paris")
    assert "since=2025-03-01T23:00:00Z" in page.url

    box = page.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 50, steps=4)
    page.mouse.up()
    page.get_by_role("link", name="Zoom out").wait_for()
    page.get_by_label("Step").select_option("day")
    page.get_by_role("link", name="Posts", exact=True).click()
    page.locator(".total").wait_for()
    colleague = new_page(page.site, timezone_id="America/Los_Angeles")
    for heading in (".total", ".readout"):
        colleague.goto(page.url)
        page.reload()
        for one in (page, colleague):
            one.locator(heading).wait_for()
            settled(one)
        assert colleague.locator("main").inner_text() == page.locator("main").inner_text()
        page.get_by_role("link", name="Overview").click()
    assert all(part in page.url for part in ("zoom=2025-03-02T", "by=day", "tz=Europe/Paris"))


def test_a_run_is_followed_from_its_first_post_to_its_death(store, page, tmp_path):
    page.goto("/")
    expect(page.locator("main")).to_contain_text("moodwatch run posts.csv")
    start = int(time.time()) // HOUR * HOUR - 50 * HOUR
    posts = feed((time.time() - start) / HOUR, mood=step(47, -0.7), start=start)
    with webhook((400, {})) as hook:
        (config := tmp_path / "run.toml").write_text(
            f'[targets.ops]\nurl = "{hook.url}"\nkinds = ["mood"]\ndirection = "down"\n[watches]\nferry = "ferry"'
        )
        with background("run", "-", "--db", store.address, "--config", config, stdin=subprocess.PIPE) as run:

            def send(records):
                run.stdin.writelines(json.dumps(record) + "\n" for record in records)
                run.stdin.flush()

            expect(page.get_by_role("heading", name="Waiting for the first post")).to_be_visible()
            send(posts)
            page.locator("aside").get_by_role("link", name="Mood fell").first.click()
            expect(page.get_by_role("status")).to_have_text("Live")

            (total := page.locator(".figure a")).wait_for()
            eventually(lambda: store.status().posts == len(posts))
            page.get_by_label("Note").press_sequentially("half a th")
            before = total.inner_text()
            send([post(f"awful bus {n}", time.time() - 5) for n in range(3)])
            expect(total).not_to_have_text(before)
            page.keyboard.type("ought")
            expect(page.get_by_label("Note")).to_have_value("half a thought")

            page.get_by_role("button", name="Retry ops").click()
            expect(page.get_by_role("row", name="ops opened")).to_contain_text("sent")
            page.get_by_role("button", name="Send a test to ops").click()
            expect(page.get_by_text("test sent")).to_be_visible()
            assert [one.json["type"] for one in hook.received] == ["alert.opened", "alert.opened", "alert.test"]

            page.get_by_role("link", name="Watches").click()
            expect(page.locator("li", has_text="ferry")).to_contain_text("from the config file")
            page.get_by_label("Edit ferry").click()
            page.get_by_label("Settings of ferry").get_by_label("ops").check()
            page.get_by_label("Settings of ferry").get_by_role("button", name="Save").click()
            eventually(lambda: store.watch("ferry").targets == ("ops",))
        expect(page.get_by_role("status")).to_contain_text("Dead since")
    page.get_by_role("link", name="Alerts", exact=True).click()
    page.get_by_role("button", name="Send a test to ops").click()
    expect(page.locator(".toast")).to_contain_text("No run that sends to 'ops' is going")


def test_a_watch_is_added_widened_edited_and_removed_by_keyboard(store, page):
    store.load(POSTS)
    page.goto("/watches")
    page.get_by_label("Name", exact=True).fill("tea")
    page.get_by_label("Query").fill("coffee NOT strike")
    page.keyboard.press("Enter")
    page.locator("p", has_text="Widen it with").get_by_role("link").first.press("Enter")
    expect(page.get_by_label("Query")).to_have_value(re.compile(r"coffee NOT strike OR .+ NOT strike$"))
    page.get_by_role("button", name="Add").press("Enter")

    page.get_by_label("Edit tea").press("Enter")
    form = page.get_by_label("Settings of tea")
    form.get_by_label("Send from severity").select_option("high")
    form.get_by_label("Muted authors").fill("newsbot, adbot")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2 muted")).to_be_visible()
    assert (store.watch("tea").muted, store.watch("tea").severity) == (("newsbot", "adbot"), "high")

    page.keyboard.press("Enter")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Remove tea").press("Enter")
    assert store.watch("tea")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove tea").press("Enter")
    page.get_by_role("link", name="tea", exact=True).wait_for(state="detached")


def test_a_change_shows_even_if_a_live_update_overtakes_it(store, page):
    store.load(POSTS)
    store.add_watches(Watch("tea", "tea"))
    page.goto("/watches")
    page.get_by_label("Edit tea").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.route("**/api/watches/tea", lambda route: (hold_next_status(), route.continue_()))

    def hold_next_status():
        page.route("**/api/status", lambda route: None, times=1)

    page.get_by_role("button", name="Remove tea").click()
    page.get_by_role("link", name="tea", exact=True).wait_for(state="detached")


def test_a_new_store_says_what_to_do_and_why_its_records_were_rejected(new_address, new_page, tmp_path):
    with site.serving(address := new_address()) as url:
        (page := new_page(url)).goto("/posts")
        expect(page.get_by_role("heading", name="No posts yet")).to_be_visible()
        with background(
            "run", write(tmp_path / "a.jsonl", [{"text": "hello", "created_at": "whenever"}]), "--db", address
        ):
            expect(page.get_by_role("heading", name="Every record was rejected")).to_be_visible()
        expect(page.get_by_role("table")).to_contain_text("whenever")
    expect(page.get_by_role("alert")).to_contain_text("not answering")


def test_every_page_fits_a_phone_in_the_dark_and_a_chart_lets_it_scroll(store, page, new_page):
    store.load([*BRANDED, post("a" * 500, START + 96 * HOUR, author="b" * 90, brand="c" * 90)])
    phone = new_page(
        page.site, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True, color_scheme="dark"
    )
    for address in [*PAGES[1:], "/"]:
        phone.goto(address)
        settled(phone)
        assert phone.evaluate("document.documentElement.scrollWidth") == 360, address
        assert not re.search(r"--[a-z]|`", phone.locator("body").inner_text()), address
        expect(phone.locator("main [role=alert]")).to_have_count(0)
    phone.locator(".plot").scroll_into_view_if_needed()
    box, scrolled = phone.locator(".u-over").bounding_box(), phone.evaluate("scrollY")
    touch = phone.context.new_cdp_session(phone)
    for kind, up in [("touchStart", 0), *(("touchMove", 20 * n) for n in range(1, 7)), ("touchEnd", None)]:
        points = [] if up is None else [{"x": box["x"] + 100, "y": box["y"] + 150 - up}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    eventually(lambda: phone.evaluate("scrollY") > scrolled + 50)


def test_behind_a_tls_proxy_with_the_token_in_the_address(store, new_page, tmp_path):
    if not proxy.NGINX:
        unavailable("no nginx")
    store.load(POSTS[:200])
    with (
        site.serving(store.address, env=os.environ | {"MOODWATCH_TOKEN": "sesame"}) as url,
        proxy.tls_proxy(url, tmp_path) as port,
    ):
        for name, user in (("tea", "me:sesame"), ("cake", "sesame")):
            (page := new_page(None, ignore_https_errors=True)).goto(
                f"https://{user}@localhost:{port}/watches", wait_until="commit"
            )
            page.get_by_label("Name", exact=True).fill(name)
            page.get_by_label("Query").first.fill("coffee")
            page.get_by_role("button", name="Add").click()
            expect(page.get_by_label(f"Edit {name}")).to_be_visible()
            assert "sesame" not in page.evaluate("document.URL")
        with httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=False) as client:
            foreign = {"origin": "https://evil.example"}
            tries = [
                (None, {}),
                (("", "sesame"), foreign),
                (("", "sesame"), foreign | {"sec-fetch-site": "cross-site"}),
            ]
            assert [
                client.delete("/api/watches/tea", auth=auth, headers=headers).status_code for auth, headers in tries
            ] == [401, 403, 403]
