import json

import pytest

from tests.support import START, call, iso, write
from tests.support.topics import Topic, drain

ORIGINAL = "at://did:plc:ana/app.bsky.feed.post/1"


def commit(did, key, record=None, collection="post"):
    change = {"operation": "create" if record else "delete", "collection": f"app.bsky.feed.{collection}", "rkey": key}
    return {"did": f"did:plc:{did}", "time_us": START * 10**6, "kind": "commit", "commit": change | {"record": record}}


def repost(did, key, uri=ORIGINAL):
    return commit(did, key, {"subject": {"uri": uri}}, "repost")


def account(status):
    gone = {"active": False, "status": status}
    return {"did": "did:plc:ana", "time_us": (START + 9) * 10**6, "kind": "account", "account": gone}


def tweet(number, text, **more):
    return {"id_str": str(number), "created_at": iso(START), "full_text": text} | more


def texts(store):
    return sorted(post.text for post in store.posts())


def test_a_platforms_language_tag_is_only_a_hint(store):
    tagged = {
        "I really love the new timetable, thank you": ("pt", "en"),
        "Que dia horrível, não aguento mais esse trânsito": ("en", "pt"),
        "amei": ("pt", "pt"),
    }
    store.load(
        commit("ana", str(n), {"text": text, "langs": [tag]}) for n, (text, (tag, _)) in enumerate(tagged.items())
    )
    store.load(tweet(n, text, lang=tag) for n, (text, (tag, _)) in enumerate(tagged.items()))
    assert sorted((post.text, post.language) for post in store.posts()) == sorted(
        2 * [(text, right) for text, (_, right) in tagged.items()]
    )


@pytest.mark.parametrize("removal", [commit("ana", "1"), *map(account, ["takendown", "deactivated", "suspended"])])
def test_a_bluesky_repost_has_its_originals_text_and_goes_with_it(store, removal):
    store.load([commit("ana", "1", {"text": "So good"}), repost("bo", "2"), repost("bo", "3", ORIGINAL + "unseen")])
    store.load([repost("cy", "4"), repost("dee", "5"), commit("dee", "5", collection="repost"), account("throttled")])
    found = sorted((post.author[8:], post.text, post.repost_of) for post in store.posts())
    assert found == [("ana", "So good", None), ("bo", "So good", ORIGINAL), ("cy", "So good", ORIGINAL)]
    store.load([removal])
    assert texts(store) == []


def test_a_bluesky_repost_passes_through_publish(broker, store, tmp_path):
    call(
        "publish",
        write(tmp_path / "a.jsonl", [commit("ana", "1", {"text": "a &amp; b"}), repost("bo", "2")]),
        (url := Topic(broker).url),
    )
    assert drain(store, url) == ["a &amp; b"] * 2


def test_mastodons_quote_fallback_and_direct_messages_are_left_out(store):
    link = '<a href="https://example.social/1"><span class="invisible">https://</span><span>example</span></a>'
    status = {"id": "1", "created_at": iso(START), "account": {}}
    note = {"id": "https://example.social/3", "published": iso(START), "content": "<p>secret</p>"}
    store.load(
        [
            status | {"uri": "a", "content": f'<p class="quote-inline">RE: {link}</p><p>First</p>'},
            status | {"uri": "b", "content": f'<p>Second<span class="quote-inline"><br>RE: {link}</span></p>'},
            {
                "type": "Create",
                "actor": "https://example.social/users/ana",
                "to": ["https://bo.example"],
                "object": note,
            },
            {"type": "Announce", "actor": "https://example.social/users/ana", "object": "https://bo.example/1"},
        ]
    )
    assert (texts(store), store.rejects()) == (["First", "Second"], [])


def test_an_archive_has_one_post_for_all_its_edits(store):
    edit = {"initialTweetId": "1", "editControlInitial": {"editTweetIds": ["1", "2"]}}
    versions = [
        tweet(2, "final", edit_info={"edit": edit}),
        tweet(1, "draft", edit_info={"initial": edit["editControlInitial"]}),
    ]
    store.load({"tweet": version} for version in versions)
    assert [(post.id, post.text) for post in store.posts()] == [("x:1", "final")]


@pytest.mark.parametrize(
    "notice",
    [{"user_delete": {"id": 7}}, {"data": {"user_delete": {"user": {"id": "7"}, "event_at": iso(START + 9)}}}],
    ids=["v1.1", "v2"],
)
def test_a_user_delete_erases_their_posts_whichever_comes_first(store, notice):
    ana, bo = ({"user": {"id_str": number, "screen_name": name}} for number, name in (("7", "ana"), ("8", "bo")))
    store.load(
        [tweet(1, "before", **ana), tweet(2, "another's", **bo), {"text": "a table's", "author": "7", "date": START}]
    )
    store.load([notice])
    store.load([tweet(3, "came late", **ana)])
    assert texts(store) == ["a table's", "another's"]


def test_one_odd_post_of_a_page_is_one_reject(store):
    store.load([{"data": [{"id": "1", "text": "sound"}, {"id": "2", "text": 5}], "includes": {}}])
    assert (texts(store), len(store.rejects())) == (["sound"], 1)


@pytest.mark.parametrize("body", ["[ Removed by moderator ]", "[ Removed by reddit in response to a notice. ] More"])
def test_reddits_other_placeholders(store, body):
    store.load([{"id": "a", "created_utc": START, "body": text} for text in ("first", body)])
    assert texts(store) == []


def change(op, row=None):
    return {"op": op, "before": None, "after": row, "source": {"table": "reviews", "ts_ms": 1000 * START}}


def row(number, **more):
    return {"review_no": number, "body": f"review {number}"} | more


LOGS = {
    "whole events": [(1, change("c", row(1))), (2, change("c", row(2))), (1, change("d")), (1, None)],
    "blanked": [(1, change("c", row(1))), (2, change("c", row(2))), (1, change("u", row(1, body=None)))],
    "unchanged": [(2, change("c", row(2))), (2, change("u", row(2, body="__debezium_unavailable_value")))],
    "compacted": [(1, change("c", row(1))), (2, change("c", row(2))), (1, None)],
    "MongoDB": [(n, change("c", json.dumps(row(n, _id={"$oid": f"a{n}"})))) for n in (1, 2)] + [(1, change("d"))],
    "rewritten": [
        (1, row(1, __deleted="false")),
        (2, row(2, __deleted="false")),
        (1, row(1, __deleted="true")),
        (1, None),
    ],
    "flattened": [(1, row(1)), (2, row(2)), (1, None)],
}


@pytest.mark.parametrize(("kind", "restarts"), [*((kind, False) for kind in LOGS), ("compacted", True)])
def test_a_row_is_deleted_by_its_key_in_each_kind_of_change_log(broker, store, scorer, kind, restarts):
    with (topic := Topic(broker, 1)).producer() as producer:
        for number, value in LOGS[kind]:
            key = {"id": json.dumps({"$oid": f"a{number}"})} if kind == "MongoDB" else {"review_no": number}
            producer.send(topic.name, value and json.dumps(value).encode(), json.dumps(key).encode()).get()
            if restarts:
                store.run(topic.url, scorer=scorer)
    store.run(topic.url, scorer=scorer)
    assert (texts(store), store.rejects()) == (["review 2"], [])
