"""The pretrained models, and their installation from the hub or from the user's folder."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from indexer.atomic import build_once
from indexer.errors import StoreError
from indexer.progress import say

FOLDER_VARIABLE = "LITERALITY_PRETRAINED"
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Checkpoint:
    repository: str
    sha256: str  # of its weights, since what we trained means nothing on any others
    megabytes: int
    depth: int

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


ROBERTA = Checkpoint(
    "FacebookAI/roberta-base", "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81", 499, 12
)
MINILM = Checkpoint(
    "sentence-transformers/all-MiniLM-L6-v2",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    91,
    6,
)


def installed(checkpoint: Checkpoint, data_folder: Path) -> Path:
    """The folder that holds the checkpoint's tokeniser, embeddings and graphs."""
    folder = data_folder / f"{checkpoint.name}-{checkpoint.sha256[:8]}"
    return build_once(folder, lambda partial: _install(checkpoint, partial))


def install_all(data_folder: Path) -> None:
    for checkpoint in (ROBERTA, MINILM):
        installed(checkpoint, data_folder)


def _install(checkpoint: Checkpoint, folder: Path) -> None:
    from safetensors.numpy import load_file

    from scorer.encoder.graph import encoder_graphs

    settings, tokeniser, tensors = _from_folder(checkpoint) or _from_hub(checkpoint)
    with tensors.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != checkpoint.sha256:
            raise StoreError(
                f"{tensors} is not the file of {checkpoint.repository} that Literality was trained with: "
                "its checksum is wrong. Delete it, and fetch it again."
            )
    config = json.loads(settings.read_bytes())
    weights = {name.removeprefix("roberta."): array for name, array in load_file(tensors).items()}
    # RoBERTa numbers its positions from after the padding token's.
    first = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
    positions = weights["embeddings.position_embeddings.weight"][first:]
    np.save(folder / "positions.npy", positions + weights["embeddings.token_type_embeddings.weight"][0])
    np.save(folder / "tokens.npy", weights["embeddings.word_embeddings.weight"])
    if "lm_head.bias" in weights:
        np.save(folder / "bias.npy", weights["lm_head.bias"])
    for name, graph in encoder_graphs(weights, config):
        (folder / f"{name}.onnx").write_bytes(graph.SerializeToString())
    shutil.copyfile(tokeniser, folder / "tokenizer.json")


def _from_folder(checkpoint: Checkpoint) -> list[Path] | None:
    if not (named := os.environ.get(FOLDER_VARIABLE)):
        return None
    files = [Path(named).expanduser() / checkpoint.name / name for name in _FILES]
    if missing := [file for file in files if not file.is_file()]:
        raise StoreError(f"{missing[0]} does not exist. {_by_hand(checkpoint)}")
    return files


def _from_hub(checkpoint: Checkpoint) -> list[Path]:
    from huggingface_hub import hf_hub_download

    say(f"Fetching {checkpoint.repository} from the Hugging Face hub ({checkpoint.megabytes} MB, once).")
    try:
        return [Path(hf_hub_download(checkpoint.repository, name)) for name in _FILES]
    except Exception as error:  # the hub's client lets through those of whichever HTTP library it uses
        cause = str(error).partition("\n")[0]
        raise StoreError(
            f"Cannot download {checkpoint.repository}: {cause} Check the network and run the command again. "
            f"Or fetch it elsewhere: {_by_hand(checkpoint)}"
        ) from error


def _by_hand(checkpoint: Checkpoint) -> str:
    return (
        f"Put {', '.join(_FILES)} of {checkpoint.repository} in DIR/{checkpoint.name}, "
        f"and set {FOLDER_VARIABLE} to DIR."
    )
