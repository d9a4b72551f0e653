"""Audio files as phones, browsers and recorders write them."""

import io

import av
import numpy as np


class Pipe(io.BytesIO):
    """A target in which an encoder can't go back to fill in the length."""

    def seekable(self):
        return False


def encode(samples, rate, container, codec, *, streamed=False, picture=False, **options):
    """The bytes of a file with these mono samples."""
    target = Pipe() if streamed else io.BytesIO()
    with av.open(target, "w", format=container, options=options) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = 48_000
        if picture:
            video = file.add_stream("mpeg4", rate=1, width=16, height=16)
            file.mux(
                [
                    *video.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))),
                    *video.encode(None),
                ]
            )
        frame = av.AudioFrame.from_ndarray(np.float32(samples)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return target.getvalue()


def babble(seed, seconds=1.0, rate=16_000):
    """A vowel-like sound with its own pitch, glide and colour, over faint noise."""
    rng, time = np.random.default_rng(seed), np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * np.cumsum(rng.uniform(110, 240) * (1 + 0.1 * np.sin(rng.uniform(3, 9) * time))) / rate
    voiced = sum(rng.uniform(0.1, 1) / harmonic * np.sin(harmonic * phase) for harmonic in range(1, 14))
    return 0.2 * voiced * np.sin(np.pi * time / seconds) + rng.normal(0, 0.004, len(time))


def shortened_sphere(integers, rate):
    """A SPHERE file of 16-bit samples, in shorten's simplest coding: blocks of 256 with no prediction."""

    def rice(value, bits):
        return "0" * (value >> bits) + "1" + (format(value % 2**bits, f"0{bits}b") if bits else "")

    settings = (5, 1, 256, 0, 0, 0)  # sample type, channels, block size, and three features that are off
    bits = "".join(rice(value.bit_length(), 2) + rice(value, value.bit_length()) for value in settings)
    for block in np.reshape(integers, (-1, 256)).tolist():
        bits += rice(0, 2) + rice(12, 3) + "".join(rice(~(2 * x) if x < 0 else 2 * x, 13) for x in block)
    bits += rice(4, 2)
    bits += "0" * (-len(bits) % 32)
    header = (
        f"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i {len(integers)}\nsample_rate -i {rate}\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    return header.encode().ljust(1024) + b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8)
