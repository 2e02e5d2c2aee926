"""Shared fixtures. No test sees the user's catalogue, or a model that it did not ask for."""

import os
import shutil
import stat
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from desktop_cbir.base import locations
from desktop_cbir.errors import ModelError
from tests import pictures
from tests import scenes as made_scenes

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # Off screen, Qt finds no font there and draws wide boxes.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.join(os.environ["WINDIR"], "Fonts"))

DATA = Path(os.environ.get("DESKTOP_CBIR_DATA", Path(__file__).parents[2] / "shared" / "data"))
_USERS_MODELS = locations.models_folder()


def _isolate(patch, scratch):
    patch.setenv("DESKTOP_CBIR_HOME", str(scratch / "home"))
    patch.setenv("XDG_CACHE_HOME", str(scratch / "user-cache"))
    patch.setenv("DESKTOP_CBIR_MODELS", str(scratch / "user-cache" / "models"))
    for variable in "LANGUAGE", "LC_TIME":  # The search box follows the user's locale.
        patch.setenv(variable, "en_GB")
    return scratch / "home"


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Cover the fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("session"))
        yield


@pytest.fixture(scope="session", autouse=True)
def _reused_workers():
    from tests.workers import ReusedWorker

    with patch("desktop_cbir.base.processes._Worker", ReusedWorker.hire):
        yield
    ReusedWorker.dismiss()


@pytest.fixture
def fresh_workers(monkeypatch):
    """Has each pool start and end workers of its own, as it does outside the tests."""
    from tests.workers import ReusedWorker

    ReusedWorker.dismiss()
    monkeypatch.setattr("desktop_cbir.base.processes._Worker", ReusedWorker.__base__)


@pytest.fixture(autouse=True)
def home(_isolated_session, tmp_path_factory):
    """This test's own DESKTOP_CBIR_HOME, which does not exist yet."""
    with pytest.MonkeyPatch.context() as patch:
        yield _isolate(patch, tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    return pictures.fill(tmp_path_factory.mktemp("template"))


@pytest.fixture
def folder(_template, tmp_path):
    """36 different pictures: red/0.jpg to red/11.jpg, and likewise green and blue."""
    return shutil.copytree(_template, tmp_path / "photos")


@pytest.fixture(scope="session")
def _indexed_home(_template, tmp_path_factory):
    """A catalogue of the same pictures, gone from their place: a scan follows them undecoded."""
    from desktop_cbir import Library

    scratch = tmp_path_factory.mktemp("indexed")
    with pytest.MonkeyPatch.context() as patch:
        home = _isolate(patch, scratch)
        with Library.open(shutil.copytree(_template, scratch / "photos")) as library:
            library.index()
    shutil.rmtree(scratch / "photos")
    return home


@pytest.fixture
def library(folder, home, _indexed_home):
    """`folder`, open and indexed with `classic`."""
    from desktop_cbir import Library

    if not home.exists():
        shutil.copytree(_indexed_home, home)
    with Library.open(folder, descriptor="classic") as library:
        library.index()
        yield library


@pytest.fixture(scope="session")
def _towns(tmp_path_factory):
    from desktop_cbir.media.gazetteer import gazetteer

    gazetteer(folder := tmp_path_factory.mktemp("towns"))
    return next(folder.glob("*.npz"))


@pytest.fixture
def indexed(home, tmp_path, _towns):
    """Indexes what a test has put into `tmp_path / "own"`, and returns that library."""
    from desktop_cbir import Library

    libraries = []
    (home / "cache").mkdir(parents=True, exist_ok=True)
    os.link(_towns, home / "cache" / _towns.name)

    def index(descriptor="classic", **options):
        libraries.append(library := Library.open(tmp_path / "own", descriptor, **options))
        library.index()
        return library

    (tmp_path / "own").mkdir()
    yield index
    for library in libraries:
        library.close()


@pytest.fixture
def own(tmp_path, indexed):
    """The empty folder that `indexed` reads."""
    return tmp_path / "own"


def _installed_for_the_user(name):
    from desktop_cbir.descriptors.install import install

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DESKTOP_CBIR_MODELS", str(_USERS_MODELS))
        try:
            return install(name).build.folder
        except ModelError as error:
            if str(error).startswith("Cannot download"):
                pytest.skip(str(error))
            raise


def _reveal(name, built):
    from desktop_cbir.descriptors.descriptor import on_disk

    locations.models_folder().mkdir(parents=True, exist_ok=True)
    if not (link := locations.models_folder() / built.name).exists():
        if sys.platform == "win32":  # Only an administrator may make symbolic links there.
            shutil.copytree(built, link, copy_function=os.link)
        else:
            link.symlink_to(built, target_is_directory=True)
    return on_disk(name)


@pytest.fixture(scope="session")
def _siglip_folder():
    return _installed_for_the_user("siglip")


@pytest.fixture(scope="session")
def _siglip2_folder():
    return _installed_for_the_user("siglip2")


@pytest.fixture(scope="session")
def _dinov2_folder():
    return _installed_for_the_user("dinov2")


@pytest.fixture
def siglip(home, _siglip_folder):
    """The real model's `Descriptor`, which this test now finds on disk."""
    return _reveal("siglip", _siglip_folder)


@pytest.fixture
def siglip2(home, _siglip2_folder):
    """The real model's `Descriptor`, which this test now finds on disk."""
    return _reveal("siglip2", _siglip2_folder)


@pytest.fixture
def dinov2(home, _dinov2_folder):
    """The real model's `Descriptor`, which this test now finds on disk."""
    return _reveal("dinov2", _dinov2_folder)


def copy_of_wild(destination):
    """Return a writable copy of the real camera files, or skip the test."""
    if not (DATA / "wild").is_dir():
        pytest.skip(f"The real camera files are not in {DATA / 'wild'}; see DESKTOP_CBIR_DATA.")
    shutil.copytree(DATA / "wild", destination)
    for path in destination, *destination.rglob("*"):
        path.chmod(path.stat().st_mode | stat.S_IWUSR)
    return destination


@pytest.fixture
def wild(tmp_path):
    """A writable copy of the real camera files and sidecars."""
    return copy_of_wild(tmp_path / "wild")


@pytest.fixture(scope="session")
def _indexed_scenes(_siglip2_folder, tmp_path_factory):
    from desktop_cbir import Library

    scratch = tmp_path_factory.mktemp("scenes")
    (folder := scratch / "photos").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, scratch)
        _reveal("siglip2", _siglip2_folder)
        with Library.open(made_scenes.fill(folder), descriptor="siglip2") as library:
            library.index()
    folder.rename(scratch / "gone")
    return scratch


@pytest.fixture
def scenes(siglip2, home, _indexed_scenes, tmp_path):
    """The pictures of `tests.scenes`, open and indexed with `siglip2`."""
    from desktop_cbir import Library

    shutil.copytree(_indexed_scenes / "home", home)
    folder = shutil.copytree(_indexed_scenes / "gone", tmp_path / "scenes")
    with Library.open(folder, descriptor="siglip2") as library:
        library.index()
        yield library


@pytest.fixture
def trash(tmp_path, monkeypatch):
    """Lists the files in a trash of this test's own."""
    if sys.platform != "linux":
        pytest.skip("Only on Linux can a test keep out of the user's own trash.")
    from send2trash import plat_other

    (data := tmp_path / "data").mkdir()
    monkeypatch.setattr(plat_other, "XDG_DATA_HOME", os.fsencode(data))
    monkeypatch.setattr(plat_other, "HOMETRASH_B", os.fsencode(data / "Trash"))
    return lambda: sorted(path.name for path in data.glob("Trash/files/*"))


@pytest.fixture
def no_workers():
    """Runs decoding, comparing and exporting in the test's own process, which is much quicker."""
    from tests.workers import in_this_process

    with in_this_process():
        yield


@pytest.fixture
def tiny_files(monkeypatch, tmp_path):
    """Lists `tests.tiny_model` among the models, and returns a folder with its files."""
    from desktop_cbir import Library, records  # noqa: F401  (it loads the modules that are patched)
    from tests import tiny_model

    known = {"DESCRIPTORS": records.DESCRIPTORS, "MODELS": records.MODELS}
    monkeypatch.setitem(sys.modules, "desktop_cbir.descriptors.models.tiny", tiny_model)
    for name, module in list(sys.modules.items()):
        for listing, names in known.items():
            if name.startswith("desktop_cbir") and vars(module).get(listing) is names:
                monkeypatch.setattr(module, listing, (*names, "tiny"))
    return tiny_model.write_files(tmp_path / "tiny-files")


@pytest.fixture
def dots(tiny_files, own, indexed, no_workers):
    """The pictures of `tests.tiny_model.fill`, open and indexed with that model."""
    from tests import tiny_model

    library = indexed()
    library.use_descriptor("tiny", model_from=tiny_files)
    tiny_model.fill(own)
    library.index()
    return library


@pytest.fixture
def made_up_faces(monkeypatch):
    """Lets `tests.tiny_faces` stand in for the model `faces`."""
    from desktop_cbir.descriptors.profile import profile_of
    from tests import tiny_faces

    monkeypatch.setitem(sys.modules, "desktop_cbir.descriptors.models.faces", tiny_faces)
    profile_of.cache_clear()
    yield
    profile_of.cache_clear()


@pytest.fixture
def family(made_up_faces, own, indexed, no_workers):
    """The pictures of `tests.tiny_faces.fill`, open and indexed with `classic` and that model."""
    from tests import tiny_faces

    library = indexed(videos=True)
    library.add_model("faces")
    tiny_faces.fill(own)
    library.index()
    return library
