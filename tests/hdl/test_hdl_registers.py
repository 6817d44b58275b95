import pytest

from gatewright.errors import GatewrightError
from gatewright.hdl.registers import RegisterMap

pytestmark = pytest.mark.fast


def described(**last):
    registers = [
        {"name": "table", "words": 2, "meaning": "Two words."},
        {
            "name": "status",
            "access": "read",
            "meaning": "State.",
            "flags": {"busy": "Busy.", "done": "Done."},
        },
        {"name": "count", "meaning": "Events."} | last,
    ]
    return RegisterMap.checked({"name": "demo", "address_bits": 5, "registers": registers})


def test_every_language_gets_the_same_map():
    registers = described(address=0x1C)
    expected = {"TABLE": 0, "STATUS": 8, "STATUS_BUSY": 1, "STATUS_DONE": 2, "COUNT": 28}
    module = {}
    exec(registers.python_text(), module)
    assert registers.constants() == expected == {name: module[name] for name in module if name.isupper()}
    assert all(
        f"#define GW_DEMO_{name} {value:#x}u\n" in registers.c_header() for name, value in expected.items()
    )
    assert all(f"REG_{each};" in registers.package_text() for each in ("COUNT = 7", "STATUS_DONE_BIT = 1"))
    assert "| 0x00 to 0x04 | `table` | read/write | Two words. |" in registers.markdown()
    assert (
        "| 0x08 | `status` | read | State. Bit 0, `busy`: Busy. Bit 1, `done`: Done. |"
        in registers.markdown()
    )


@pytest.mark.parametrize("last", [{"address": 8}, {"address": 14}, {"address": 32}, {"words": 6}])
def test_a_misplaced_register_is_refused(last):
    with pytest.raises(GatewrightError, match="count overlaps another register, or lies off"):
        described(**last)


@pytest.mark.parametrize("name", ["status", "status_done"])
def test_no_two_constants_share_a_name(name):
    with pytest.raises(GatewrightError, match=f"{name.upper()} names two"):
        described(name=name)
