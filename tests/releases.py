"""Copies of what released versions stored."""

import shutil

from support import ROOT

WRITTEN_UNDER = {"346da6c": "/tmp/siltstone-0.1", "5ada46d": "/tmp/siltstone-0.2"}


def copy_of_release(release, folder):
    """Fills the folder with `warehouse`, `outside` and `landing`, as the release left them."""
    shutil.copytree(ROOT / "tests" / "released" / release, folder, dirs_exist_ok=True)
    for file in [*folder.rglob("*.json"), *folder.rglob("*.crc")]:
        if WRITTEN_UNDER[release] in (text := file.read_text()):
            file.write_text(text.replace(WRITTEN_UNDER[release], str(folder)))
    return folder
