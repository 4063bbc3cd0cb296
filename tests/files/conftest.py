import itertools

import pytest

from stream.files.frames import to_matches
from stream.files.reading import read_events, read_matches
from stream.files.source import FileError, Source
from stream.models import config as configs


class Reader:
    """Saves each content as a file, and reads them together."""

    def __init__(self, directory):
        self.config = configs.load("elo")
        self.warnings = []
        self._paths = (directory / f"file{number}" for number in itertools.count(1))

    def save(self, content):
        if not isinstance(content, str | bytes):
            return content
        path = next(self._paths)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def source(self, *contents, **options):
        return Source([self.save(content) for content in contents], warn=self.warnings.append, **options)

    def frame(self, *contents, **options):
        return read_matches(self.source(*contents, **options), self.config)

    def matches(self, *contents, **options):
        return to_matches(self.frame(*contents, **options), self.config.context_fields)

    def events(self, *contents, **options):
        batches = read_events(self.source(*contents, **options), self.config)
        return [event for batch in batches for event in batch]

    def refusal(self, *contents, **options):
        with pytest.raises(FileError) as caught:
            self.frame(*contents, **options)
        return str(caught.value)


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)
