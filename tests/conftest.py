"""Fixtures that several layers' tests share."""

import pytest


@pytest.fixture(scope="session")
def wan_pipeline_and_folder(tmp_path_factory):
    # Imported here, because Diffusers takes seconds to load and most tests do not need it.
    from support.wan_pipeline import build_pipeline

    folder = tmp_path_factory.mktemp("wan")
    return build_pipeline(folder), folder


@pytest.fixture(scope="session")
def wan_folder(wan_pipeline_and_folder):
    """A small Wan pipeline in Diffusers' layout. Copy it before changing it."""
    return wan_pipeline_and_folder[1]


@pytest.fixture(scope="session")
def wan_pipeline(wan_pipeline_and_folder):
    """The pipeline that `wan_folder` holds. Copy it before changing it."""
    return wan_pipeline_and_folder[0]


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """A small data folder. Copy it before changing it."""
    from support.runs import write_clips

    return write_clips(tmp_path_factory.mktemp("clips"))
