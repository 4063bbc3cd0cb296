import asyncio

from aiokafka import TopicPartition

from stream.analysis import simulated
from stream.events.outputs import encode
from stream.service import batches, pacing
from stream.service.connections import Kafka
from stream.service.log import KafkaLog
from stream.service.progress import Progress
from stream.service.sender import event_sender
from stream.service.topics import TopicSettings

PAIRS = [(b"x", encode(event)) for event in simulated.results(20_000)]


async def test_an_upload_waits_for_a_worker_that_is_moving(service, monkeypatch):
    monkeypatch.setattr(pacing, "PATIENCE_SECONDS", 60)
    kafka = Kafka(service.kafka)
    async with event_sender(kafka, service.topics, TopicSettings(1), pace=True) as sender:
        sending = asyncio.create_task(sender.send(PAIRS))
        log, published = KafkaLog(sender.deployment, 0), 0
        await log.fence()
        while not sending.done():
            await asyncio.sleep(0.05)
            _, end = await batches.bounds(kafka, TopicPartition(service.topics.matches, 0))
            assert end - published <= 2 * pacing.BACKLOG
            await log.commit(b"", Progress(1, "deployment", "model", 0, 0, published := end))
        await log.close()
        assert await sending == len(PAIRS)


async def test_an_upload_does_not_need_a_worker(service):
    async with event_sender(Kafka(service.kafka), service.topics, TopicSettings(1), pace=True) as sender:
        await sender.send(PAIRS)
    assert service.ends() == {0: len(PAIRS)}
