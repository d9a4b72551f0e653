import os
import sys

import pytest

# Two test processes share the machine, and so do the commands that they start.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests never touch the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEQKERN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def letters(tmp_path_factory):
    """A manifest of 72 synthetic letters from 4 voices, with their onsets."""
    import pandas as pd

    from seqkern.datasets.demo import write_letters

    folder = tmp_path_factory.mktemp("letters")
    rows = pd.DataFrame(write_letters(folder, count=72))
    rows[["path", "label", "speaker", "vowel_onset"]].to_csv(folder / "letters.csv", index=False)
    return folder / "letters.csv"


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `seqkern ...` in this process, in an empty folder. Gives what it printed, and its error if any."""
    from types import SimpleNamespace

    from seqkern.cli.app import main

    monkeypatch.chdir(tmp_path)
    # A real command starts afresh: without the folder, or the user's module, of the one before.
    monkeypatch.setattr("sys.path", list(sys.path))

    def run(*arguments, fails=False):
        sys.modules.pop("mine", None)
        monkeypatch.setattr("sys.argv", ["seqkern", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert bool(ending.value.code) == fails, (ending.value.code, printed.err)
        return SimpleNamespace(out=printed.out, err=printed.err, error=str(ending.value.code))

    return run
