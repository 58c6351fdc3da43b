"""Sentence vectors from an ONNX model, cached by text."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from medsift.errors import MedsiftError, missing_extra
from medsift.files import cache_folder
from medsift.progress import Progress, silent

_MOST_TOKENS = 256


@cache
def _load(name: str) -> tuple[Any, Any, bytes]:
    """The model, its tokenizer and a digest of its weights, from a folder or the Hugging Face hub."""
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        import huggingface_hub
        import onnxruntime
        import tokenizers
    except ImportError:
        raise missing_extra("embeddings", "--embeddings") from None
    try:
        folder = Path(name)
        if not folder.is_dir():
            folder = Path(huggingface_hub.hf_hub_download(name, "tokenizer.json")).parent
            huggingface_hub.hf_hub_download(name, "onnx/model.onnx")
        weights = (folder / ("model.onnx" if (folder / "model.onnx").exists() else "onnx/model.onnx")).read_bytes()
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
    except Exception as error:  # These libraries' errors share no base class.
        raise MedsiftError(
            f'cannot load the embeddings "{name}" ({str(error)[:100]}); give a hub name or a folder that has '
            "tokenizer.json and onnx/model.onnx"
        ) from None
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
    return session, tokenizer.compile(), hashlib.sha256(weights).digest()


def embed(texts: Sequence[str], name: str, progress: Progress = silent) -> np.ndarray:
    """A vector of length 1 for each text: the mean over its first 256 tokens."""
    session, tokenizer, digest = _load(name)
    keys = [hashlib.sha256(digest + text.encode(errors="replace")).digest()[:16] for text in texts]
    with closing(sqlite3.connect(cache_folder() / "vectors.sqlite", timeout=60)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        found = {
            key: row[0]
            for key in keys
            if (row := db.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone())
        }
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        for done, (key, text) in enumerate(new.items(), start=1):
            # One text at a time needs no padding, and its vector cannot depend on its neighbours.
            ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            mean = session.run(None, {item.name: inputs[item.name] for item in session.get_inputs()})[0][0].mean(axis=0)
            found[key] = (mean / np.linalg.norm(mean)).astype("<f4").tobytes()
            db.execute("REPLACE INTO vectors VALUES (?, ?)", (key, found[key]))
            if done % 100 == 0 or done == len(new):
                db.commit()
                progress("Embedding", done, len(new))
    return np.array([np.frombuffer(found[key], "<f4") for key in keys])
