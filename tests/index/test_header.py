import ntpath
import os
from pathlib import PureWindowsPath

from semalign.index.header import seen_from


class WindowsPath(PureWindowsPath):
    def resolve(self):
        return self


def test_a_path_to_another_drive_stays_absolute(monkeypatch):
    index = WindowsPath("C:/project/index")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", ntpath.relpath)
        far = seen_from(index, WindowsPath("D:/photos"), relative=True)
        near = seen_from(index, WindowsPath("C:/project/photos"), relative=True)
    assert (far, near.replace("\\", "/")) == ("D:/photos", "../photos")
