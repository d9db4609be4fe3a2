"""A tiny GLiNER with random weights, made by its own package."""

from functools import cache


@cache
def tiny_gliner(encoder):
    """Its folder, beside that of the tiny encoder that it is built on. It reads two labels at once."""
    import torch

    from lab.models.baselines.gliner import import_gliner

    package, folder = import_gliner(), encoder.with_name(f"{encoder.name}-gliner")
    config = {"model_name": str(encoder), "hidden_size": 32, "max_width": 6, "max_types": 2, "dropout": 0}
    torch.manual_seed(0)
    package.GLiNER.from_config(config).save_pretrained(folder)
    return folder
