import shutil

import pytest

from maskbench_core.catalogue.loading import load_catalogue
from maskbench_core.resources import firmware_dir


@pytest.fixture
def plant_fault(tmp_path):
    """Gives the catalogue of a copy of the firmware in which one file has `wrong` in place of `right`."""

    def plant(file, right, wrong):
        ignored = shutil.ignore_patterns("tests", "__pycache__")
        copy = shutil.copytree(firmware_dir(), tmp_path / "firmware", ignore=ignored)
        source = (copy / file).read_text()
        assert source.count(right) == 1
        (copy / file).write_text(source.replace(right, wrong))
        return load_catalogue(copy)

    return plant
