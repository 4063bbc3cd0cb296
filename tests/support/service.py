"""Runs the service as users do, and reads Kafka with a client that shares no code with it."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import uuid
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from deploy.servers import wait_until
from stream.events.errors import SkillstreamError
from stream.events.inputs import LogRecord
from stream.events.outputs import encode
from stream.league.processor import Processor
from stream.models import config as configs
from stream.service.connections import Kafka, redis_connection
from stream.service.log import published_offsets
from stream.service.reader import StateReader
from stream.service.sender import event_sender
from stream.service.topics import Topics, TopicSettings

OUTPUT_TOPICS = {"forecast": "forecasts", "rating": "ratings", "alert": "alerts", "rejected": "rejected"}


class WorkerProcess(subprocess.Popen):
    def __init__(self, command, environment, log):
        self._log = log
        with log.open("wb") as file:
            super().__init__(command, env=environment, stdout=file, stderr=file)

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, text, times=1):
        wait_until(
            lambda: self.log.count(text) >= times or self.poll() is not None, f"{text!r} in {self._log}"
        )
        assert self.log.count(text) >= times, self.log

    def stop(self):
        self.terminate()
        assert self.wait(60) == 0, self.log

    def crash(self):
        self.kill()
        self.wait()

    def freeze(self):
        self.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.send_signal(signal.SIGCONT)

    def failure(self):
        """Waits for the worker to give up, and returns the cause."""
        assert self.wait(120) == 1, self.log
        assert "Traceback" not in self.log, self.log
        return self.log.splitlines()[-1]


class Feeder(threading.Thread):
    """Sends events steadily for as long as it is entered, so that a fault always comes mid-stream."""

    def __init__(self, service, events, rate):
        super().__init__()
        self._service, self._events, self._rate = service, iter(events), rate
        self._done = False

    def run(self):
        steady = (event for _, event in zip(iter(lambda: self._done, True), self._events, strict=False))
        self._service.send(steady, self._rate)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done = True
        self.join()


class Service:
    """One prefix. As a context manager, it kills its workers at the end."""

    def __init__(self, kafka, redis, directory, *, prefix=None, partitions=3):
        self.kafka, self.redis, self.directory = kafka, redis, Path(directory)
        self.topics = Topics(prefix or f"test-{uuid.uuid4().hex[:12]}")
        self.partitions = partitions
        self.workers = []
        self.environment = {
            "SKILLSTREAM_KAFKA": kafka,
            "SKILLSTREAM_REDIS": redis,
            "SKILLSTREAM_PREFIX": self.topics.prefix,
            "SKILLSTREAM_PARTITIONS": str(partitions),
            "SKILLSTREAM_METRICS": "off",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.crash()

    def start_worker(self, *arguments):
        return self.start(_command("worker", *arguments))

    def start(self, command):
        log = self.directory / f"{self.topics.prefix}-worker-{len(self.workers)}.log"
        self.workers.append(WorkerProcess(command, os.environ | self.environment, log))
        return self.workers[-1]

    def run(self, *arguments, succeed=True):
        """Runs a command, and returns what it printed: its error if it was not to succeed."""
        done = subprocess.run(
            _command(*arguments), env=os.environ | self.environment, capture_output=True, text=True
        )
        assert done.returncode == (0 if succeed else 1), done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout if succeed else done.stderr

    def send(self, events, rate=None):
        async def send():
            async with event_sender(Kafka(self.kafka), self.topics, TopicSettings(self.partitions)) as sender:
                return await sender.send(
                    ((event["league"].encode(), encode(event)) for event in events), rate
                )

        return asyncio.run(send())

    def ask_redis(self, question, topics=None):
        """Awaits `question(StateReader)`."""

        async def ask():
            async with redis_connection(self.redis) as redis:
                return await question(StateReader(redis, topics or self.topics))

        return asyncio.run(ask())

    def published(self, topics=None):
        return asyncio.run(published_offsets(Kafka(self.kafka), topics or self.topics))

    def ends(self, isolation="read_committed"):
        found = {}

        def answered():
            # A new partition is listed a moment before its leader serves it.
            with suppress(KafkaException), closing(self._consumer(isolation)) as consumer:
                for each in self._partitions(consumer, self.topics.matches):
                    found[each.partition] = consumer.get_watermark_offsets(each, timeout=30)[1]
                return True

        wait_until(answered, "the ends of the input topic")
        return found

    def settle(self, topics=None):
        """Waits until everything sent so far has been published."""
        ends = self.ends()

        def caught_up():
            assert any(worker.poll() is None for worker in self.workers), self.workers[-1].log
            return self.published(topics) == ends

        wait_until(caught_up, "the workers to catch up")

    def advance(self):
        """Waits until every partition that has events has published some more."""
        before = self.published()
        busy = [partition for partition, end in self.ends().items() if end]

        def moved():
            now = self.published()
            return all(now.get(number, 0) > before.get(number, 0) for number in busy)

        wait_until(moved, "progress")

    def checkpointed(self, topics=None):
        """Waits until Redis holds everything sent so far."""
        ends = self.ends()

        def caught_up():
            with suppress(SkillstreamError):
                summaries = self.ask_redis(StateReader.checkpoints, topics)
                return all(
                    summary and summary.offset == ends[number] for number, summary in summaries.items()
                )

        wait_until(caught_up, "checkpoints")

    def read(self, topic):
        """Every committed record, by partition."""
        records = defaultdict(list)
        with closing(self._consumer()) as consumer:
            unfinished = self._partitions(consumer, topic)
            consumer.assign(unfinished)
            waiting = {each.partition for each in unfinished}
            while waiting:
                for message in consumer.consume(10_000, timeout=0.05):
                    if message.error() is None:
                        record = LogRecord(
                            message.offset(), message.timestamp()[1], message.key(), message.value()
                        )
                        records[message.partition()].append(record)
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        waiting.discard(message.partition())
        return records

    def outputs(self, topics=None):
        """What was published, by topic and partition."""
        return {
            (kind, partition): [record.value for record in records]
            for kind in OUTPUT_TOPICS.values()
            for partition, records in self.read((topics or self.topics).name(kind)).items()
        }

    def replayed(self, config=None):
        """What one undisturbed pass over the input topic gives, in the same form."""
        outputs = defaultdict(list)
        for partition, records in self.read(self.topics.matches).items():
            for output in Processor(config or configs.load()).process(records):
                outputs[OUTPUT_TOPICS[output.__struct_config__.tag], partition].append(encode(output))
        return dict(outputs)

    def latest(self, kind, topics=None):
        """What compaction would leave of a topic, without the offsets."""
        partitions = self.read((topics or self.topics).name(kind)).values()
        return {
            tuple(json.loads(record.key)): json.loads(record.value) | {"offset": None}
            for records in partitions
            for record in records
        }

    def _consumer(self, isolation="read_committed"):
        return Consumer(
            {
                "bootstrap.servers": self.kafka,
                "group.id": "unused",
                "isolation.level": isolation,
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 20,
                "fetch.queue.backoff.ms": 10,
            }
        )

    def _partitions(self, consumer, topic):
        numbers = consumer.list_topics(topic, timeout=30).topics[topic].partitions
        return [TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers]


def differences(found, expected):
    """A short account of where two sets of outputs part, since they are too long to show."""
    notes = []
    for place in sorted(found.keys() | expected.keys(), key=str):
        ours, theirs = found.get(place, []), expected.get(place, [])
        if ours != theirs:
            first = next((pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]), None)
            notes.append(f"{place}: {len(ours)} records for {len(theirs)}; first difference {first}")
    return notes


def _command(*arguments):
    return [sys.executable, "-m", "stream", *map(str, arguments)]
