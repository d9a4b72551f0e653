import zlib

import numpy as np
import pytest
import soundfile


@pytest.fixture
def isolated(tmp_path, monkeypatch):
    """An empty cache, and none of the user's corpora."""
    monkeypatch.setenv("SEQKERN_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("SEQKERN_DATA", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def sound(tmp_path):
    """Writes noise, seeded by the name, to a path under `tmp_path`."""

    def write(name, seconds=0.2, rate=8000, *, samples=None, **settings):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if samples is None:
            rng = np.random.default_rng(zlib.crc32(name.encode()))
            samples = rng.integers(-9000, 9000, round(seconds * rate)) / 32768
        soundfile.write(path, samples, rate, **settings)
        return path

    return write
