"""Writing files without leaving one half done, or losing one of the user's."""

import tempfile
from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)


def hand_out(folder: Path, files: dict[str, bytes]) -> None:
    """Write the files that are not there yet. One that is there may hold someone's work."""
    for name, content in files.items():
        if (folder / name).exists():
            print(f"kept   {folder / name}")
        else:
            replace_file(folder / name, content)
            print(f"wrote  {folder / name}")
