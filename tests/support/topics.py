"""Topics on the test broker."""

import json
import uuid
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition

from tests.support import call


class Topic:
    def __init__(self, broker, partitions=3, **settings):
        self.address, self.name = broker.address, f"posts-{uuid.uuid4().hex[:8]}"
        self.url = f"kafka://{self.address}/{self.name}"
        self.create(partitions, **settings)

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address)

    def create(self, partitions, **settings):
        with self.admin() as admin:
            admin.create_topics({self.name: {"num_partitions": partitions, **settings}}, wait_for_metadata=True)

    def partitions(self):
        with self.admin() as admin:
            return [part for part in admin.describe_topics([self.name])[0]["partitions"] if part["leader_id"] >= 0]

    def producer(self, **settings):
        return closing(KafkaProducer(bootstrap_servers=self.address, linger_ms=5, **settings))

    def read(self):
        """All its keys and values so far."""
        with KafkaConsumer(bootstrap_servers=self.address, auto_offset_reset="earliest") as consumer:
            partitions = [TopicPartition(self.name, number) for number in consumer.partitions_for_topic(self.name)]
            consumer.assign(partitions)
            count, records = sum(consumer.end_offsets(partitions).values()), []
            while len(records) < count:
                records += [(one.key, one.value) for found in consumer.poll(1000).values() for one in found]
        return records

    def send(self, records, partition=None, **settings):
        with self.producer(**settings) as producer:
            for record in records:
                producer.send(
                    self.name,
                    json.dumps(record).encode() if isinstance(record, dict) else record,
                    key=b"k" if record is None else None,
                    partition=partition,
                )
            producer.flush()


def drain(store, url, *options):
    call("run", url, "--until-idle", "--db", store.address, *options)
    return sorted(row.text for row in store.posts())
