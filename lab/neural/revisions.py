"""Pinning a hub encoder to one commit, written `NAME@REVISION`. No torch here, so that planning is quick."""

from pathlib import Path

from lab.errors import LabError


def split_revision(encoder: str) -> tuple[str, str | None]:
    """The hub name or folder, and the branch, tag or commit that follows it."""
    if _is_folder(encoder):
        return encoder, None
    name, _, revision = encoder.partition("@")
    return name, revision or None


def pin(encoder: str, config_file: str = "config.json") -> str:
    """`NAME@COMMIT` for a hub encoder. A folder stays as it is.

    The commit that is in the cache wins, so that a change on the hub renames no run and no network is needed.
    """
    if _is_folder(encoder):
        return encoder
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    name, revision = split_revision(encoder)
    try:
        config = try_to_load_from_cache(name, config_file, revision=revision)
        if not isinstance(config, str):
            config = hf_hub_download(name, config_file, revision=revision)
    except (OSError, ValueError) as error:
        raise unusable(encoder, error) from error
    return f"{name}@{Path(config).parent.name}"  # the cache keeps each commit's files in a folder of its name


def folder_at_hand(encoder: str) -> Path:
    """Where those of the encoder's files are that need no download."""
    if _is_folder(encoder):
        return Path(encoder)
    from huggingface_hub import try_to_load_from_cache

    name, commit = split_revision(pin(encoder))
    return Path(str(try_to_load_from_cache(name, "config.json", revision=commit))).parent


def unusable(encoder: str, cause: object) -> LabError:
    return LabError(
        f"Cannot load the encoder '{encoder}': {str(cause).strip().splitlines()[0]}\n"
        "Name another, or a folder that holds one, in model.encoder. For example: "
        "--set model.encoder=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    )


def _is_folder(encoder: str) -> bool:
    return Path(encoder).is_absolute() or Path(encoder).is_dir()
