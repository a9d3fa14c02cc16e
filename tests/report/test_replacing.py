import errno

import pytest

from emu.report import subjects


def test_a_folder_that_refuses_the_file_is_reported_by_the_files_name(tmp_path, monkeypatch):
    def refuse(path, mode):  # as a read-only folder would, which root cannot be shown
        raise PermissionError(errno.EACCES, "Permission denied", path)

    monkeypatch.setattr(subjects.Path, "mkdir", lambda *_, **__: None)
    monkeypatch.setattr("os.mkdir", refuse)
    with pytest.raises(PermissionError) as caught, subjects.replacing(tmp_path / "x.html"):
        pass
    assert caught.value.filename == str(tmp_path / "x.html")
