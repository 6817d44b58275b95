import numpy as np
import pytest

from gatewright.config import experiment_settings
from gatewright.errors import GatewrightError
from gatewright.papers.trainer.problems import Problem, own_problem, paper_problem
from gatewright.papers.trainer.samples import read_columns
from gatewright.papers.trainer.settings import OwnData, TrainerSettings

pytestmark = pytest.mark.fast


def read(tmp_path, text, inputs=()):
    path = tmp_path / "samples.csv"
    path.write_bytes(text.encode())
    return read_columns(path, inputs, ["flow"])[1].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "speed,flow,head\n1.5,-2,30\n4,0.25,6e1\n",
        "\ufeffPump test;;\r\n\r\n Speed ;FLOW;head;\r\n1,5;-2;30;\r\n;;\r\n4;0,25;60;\r\n",
        'flow\tspeed\thead\n"-2"\t1.5\t+30\n.25\t4\t60\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [[1.5, 30, -2], [4, 60, 0.25]]


def test_other_columns_can_be_left_out(tmp_path):
    assert read(tmp_path, "id,speed,flow\n7,1,2\n", ["speed"]) == [[1, 2]]
    assert read(tmp_path, "remark,speed,flow\nworn,1,2\n") == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no header row with the columns flow"),
        ("a,flow\n1,\n", "line 2: flow is ''"),
        ("a,flow\n1,2\nnan,2\n", "line 3: a is 'nan'"),
        ("a,flow\n1,5,2\n", "line 2 has more cells"),
        ("a;flow\n1.250;1\n950;2\n", "thousands"),
        ('a,flow,note\n1,2,"worn\n3,4,\n', "line 2 opens a quote"),
        ("a,A,flow\n1,2,3\n", "twice"),
        ("a,flow\n", "rows below its header"),
    ],
)
def test_bad_files_are_named(tmp_path, text, message):
    with pytest.raises(GatewrightError, match=message):
        read(tmp_path, text)


def test_held_out_samples_neither_train_nor_set_the_scale(tmp_path):
    path = tmp_path / "pump.csv"
    np.savetxt(path, [(n, 7, n * n) for n in range(50)], delimiter=",", header="a,b,flow", comments="")
    own_problem(OwnData(file=str(path), targets=["flow"], hidden=4)).save(tmp_path / "problem.json")
    problem = Problem.load(tmp_path / "problem.json")
    assert problem.shape == (2, 4, 1) and len(problem.held_out) == 10
    assert sorted([*problem.training[:, 0], *problem.held_out[:, 0]]) == list(range(50))
    scaled = problem.scaled(problem.training)
    assert scaled.min(axis=0).tolist() == [-1, 0, -1] and scaled.max(axis=0).tolist() == [1, 0, 1]
    with pytest.raises(GatewrightError, match="lower `hidden`"):
        own_problem(OwnData(file=str(path), targets=["flow"], hidden=1000))


def test_the_papers_grid():
    problem = paper_problem("T")
    assert (len(problem.training), len(problem.held_out), problem.shape.weights) == (70, 54, 49)
    assert [0, 0, -0.5] in problem.training.tolist()


def test_a_format_that_cannot_be_built_is_named():
    with pytest.raises(GatewrightError, match="add up to 32"):
        experiment_settings("trainer", "quick", {"settings": {"fast": {"word_bits": 24}}}, TrainerSettings)
