import threading

import psutil
import pytest

from desktop_cbir.gui.window import MainWindow
from tests.gui.user import User, breathe
from tests.workers import ReusedWorker

# The reader of writing takes seconds to load, and made-up pictures have no dates to go by.
PLAIN = {"writing": False, "browsing_order": "name", "details": True}


@pytest.fixture
def launch(qtbot):
    """Starts windows. Afterwards none may leave a thread or a process behind."""
    windows, workers = [], []
    threads, children = set(threading.enumerate()), set(psutil.Process().children())

    def start(settings=PLAIN):
        windows.append(window := MainWindow())
        for name, value in (settings if len(windows) == 1 else {}).items():
            window.preferences[name] = value
        window.resize(1280, 720)
        window.show()
        return User(window)

    yield start
    for window in windows:
        workers += window.view.session.workers if window.view else []
        window.close()
        assert not any(worker.isRunning() for worker in workers)
        workers.clear()
        window.deleteLater()
    breathe()
    # Python keeps a dummy record of each Qt thread that it has met, even after the thread's end.
    # The threads for array work start at their first use, and belong to the whole process.
    started = set(threading.enumerate()) - threads - ReusedWorker.belongings()
    assert [thread for thread in started if not thread.name.startswith(("Dummy", "arrays"))] == []
    assert set(psutil.Process().children()) - ReusedWorker.belongings() <= children


@pytest.fixture
def user(launch, library, folder):
    """Someone who has `folder` open and indexed."""
    person = launch()
    person.open(folder)
    return person
