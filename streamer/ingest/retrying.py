"""Reads rejects again, with other options."""

import logging
from functools import cache

from streamer.ingest.batches import prepared, score_posts
from streamer.ingest.commit import Committer
from streamer.ingest.formats.decoder import NO_TIME, Decoder
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.sources.files import Reading
from streamer.model.addresses import source_name
from streamer.model.events import FailedRecord, SourceBatch
from streamer.scoring.scorer import Scorer
from streamer.store import cursors, rejects
from streamer.store.database import Database

log = logging.getLogger(__name__)


def retry_rejects(
    db: Database, committer: Committer, scorer: Scorer, options: ReadOptions, topic: str | None = None
) -> int:
    """All of them, or those of a topic that have not failed with these options yet. Returns how many could be read."""

    @cache
    def decoder_for(address: str) -> Decoder:
        file = cursors.saved(db, address).get("")
        return Decoder(address, options, scope=Reading.of(file).scope if file and file.fingerprint else None)

    mended = 0
    for page in rejects.pages(db, topic, options.checksum if topic else -1):
        batch, failed = SourceBatch(), []
        for number, record in page.items():
            decoder = decoder_for(record.address)
            decoder.latest_time = max(decoder.latest_time, record.reason.endswith(NO_TIME))
            decoder.decode(_records_of(record), batch)
            if batch.rejects:
                failed.append(number)
                batch.rejects.clear()
        parts = [score_posts(scorer, committer.models, some) for some in prepared(batch.posts)]
        with db.writing():
            rejects.remove(db, list(page.keys() - failed))
            rejects.note_tried(db, failed, options.checksum)
            committer.commit(batch, parts)
        mended += len(page) - len(failed)
    if topic and mended:
        log.info("%s: %s earlier rejects could be read with these options", source_name(topic), f"{mended:,}")
    return mended


def _records_of(failed: FailedRecord) -> Records:
    value = failed.raw or (None if failed.partition and failed.record == "null" else failed.record)
    if not failed.partition:
        return Records([value], [failed.position])
    return Records([value], [failed.position], failed.partition, timestamps=[failed.timestamp], keys=[failed.key])
