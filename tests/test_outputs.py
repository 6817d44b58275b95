import pytest

from gatewright.errors import GatewrightError
from gatewright.files import write_text
from gatewright.outputs import WORK, writing_file, writing_folder

pytestmark = pytest.mark.fast


def write(out, files, meanwhile=None):
    with writing_folder(out, "demo") as staged:
        for name, text in files.items():
            write_text(staged / name, text)
        for name, text in (meanwhile or {}).items():
            write_text(out / name, text)


def visible(out):
    files = (file for file in out.rglob("*") if file.is_file() and WORK not in file.parts)
    return {str(file.relative_to(out)): file.read_text() for file in files}


def test_only_the_last_runs_files_are_replaced_and_the_folder_stays(tmp_path):
    write(tmp_path, {"a": "1", "old/b": "1", "shared/c": "1"})
    (tmp_path / "shared/mine").write_text("before")
    inode = tmp_path.stat().st_ino
    write(tmp_path, {"a": "2"}, meanwhile={"notes": "during"})
    assert visible(tmp_path) == {"a": "2", "shared/mine": "before", "notes": "during"}
    assert tmp_path.stat().st_ino == inode and not (tmp_path / "old").exists()


@pytest.mark.parametrize(("name", "message"), [("a", "was changed"), ("b", "is not from an earlier run")])
def test_a_file_of_the_user_is_never_replaced(tmp_path, name, message):
    write(tmp_path, {"a": "1"})
    with pytest.raises(GatewrightError, match=f"{message}.*This run's results are in"):
        write(tmp_path, {"a": "2", "b": "2"}, meanwhile={name: "mine"})
    assert visible(tmp_path) == {"a": "1", name: "mine"}


def test_a_link_is_not_ours_though_its_content_is(tmp_path):
    write(tmp_path, {"a": "1"})
    (tmp_path / "a").rename(tmp_path / "moved")
    (tmp_path / "a").symlink_to("moved")
    with pytest.raises(GatewrightError, match="was changed"):
        write(tmp_path, {"a": "2"})


def test_a_failed_run_changes_nothing(tmp_path):
    write(tmp_path, {"a": "1"})
    with pytest.raises(KeyError), writing_folder(tmp_path, "demo") as staged:
        (staged / "a").write_text("half")
        raise KeyError
    assert visible(tmp_path) == {"a": "1"}


def test_two_commands_cannot_write_one_folder(tmp_path):
    with writing_folder(tmp_path, "demo"), pytest.raises(GatewrightError, match="Another command"):
        write(tmp_path, {})


@pytest.mark.parametrize(
    ("name", "message"),
    [("mine", "not from an earlier run"), ("mine/q", "Cannot write"), (".", "is a folder")],
)
def test_an_unusable_file_is_refused_before_the_work(tmp_path, name, message):
    (tmp_path / "mine").write_text("mine")
    with pytest.raises(GatewrightError, match=message), writing_file(tmp_path / name):
        pytest.fail("The work was started.")
