"""The two public fall data sets as the one table that medsift reads."""

import io
import re
import tarfile
from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.harness import DATA

BITS_RATE = 20


def _files(name: str) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(DATA / "falls" / name) as archive:
        for member in archive:
            if member.name.endswith(".csv") and (stream := archive.extractfile(member)):
                yield member.name, stream.read()


@cache
def bits2() -> pd.DataFrame:
    """Its timestamps are rounded beyond use, so each sensor's samples are spread over the accelerometer's span."""
    frames = []
    for name, content in sorted(_files("bits2.tar.xz")):
        rows = [line.split(",") for line in content.decode("utf-8-sig").splitlines()[1:]]
        blocks = {
            tag: np.array([row[1:4] for row in rows if tag in row[5:] and all(row[1:4])], float)
            for tag in ("acc", "acg", "gyro", "mgm")
        }
        blocks["heart"] = np.array([row[1:2] for row in rows if "hrt" in row and row[1]], float)
        count, columns = len(blocks["acc"]), {}
        for tag, block in blocks.items():
            if len(block):
                taken = block[np.arange(count) * len(block) // count]
                columns |= dict(
                    zip(["heart_rate"] if tag == "heart" else [f"{tag}_{axis}" for axis in "xyz"], taken.T, strict=True)
                )
        _, kind, subject, file = name.split("/")[-4:]
        about = {"recording": file.removesuffix(".csv"), "subject": subject, "label": kind}
        frames.append(pd.DataFrame(about | {"time": np.arange(count) / BITS_RATE} | columns))
    return pd.concat(frames, ignore_index=True)


@cache
def weda() -> pd.DataFrame:
    """Each sensor keeps its own rows and its own uneven timestamps."""
    frames = []
    for name, content in sorted(_files("weda_50hz.tar.xz")):
        if found := re.search(r"([DF]\d+)/(U\d+)_(R\d+)_(accel|gyro)\.csv", name):
            frame = pd.read_csv(
                io.BytesIO(content), header=0, names=["time", *(f"{found[4]}_{axis}" for axis in "xyz")]
            )
            label = "fall" if found[1][0] == "F" else "adl"
            frames.append(frame.assign(recording="_".join(found.groups()[:3]), subject=found[2], label=label))
    return pd.concat(frames, ignore_index=True)
