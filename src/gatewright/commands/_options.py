"""Options that are made from settings."""

import argparse
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

CALIBRATION_HELP = "typical inputs of a float model: .npy, .npz or a folder of images"


class Parser(argparse.ArgumentParser):
    """A subcommand's parser. `add_late` adds options only once it is chosen, so `--help` stays quick."""

    add_late: Callable[["Parser"], None] | None = None

    def parse_known_args(self, *arguments: Any, **keywords: Any) -> Any:
        if add_late := self.add_late:
            self.add_late = None
            add_late(self)
        return super().parse_known_args(*arguments, **keywords)


def add_model_options(parser: Parser, without: Collection[str] = ()) -> None:
    """The model, its inputs, and an option for each of a build's settings that has one."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="an ONNX, QONNX or TFLite model")
    parser.add_argument("--calibration", type=Path, metavar="X", help=CALIBRATION_HELP)
    parser.add_argument(
        "--inputs",
        type=Path,
        metavar="X.npy",
        help="sample inputs (default: some of the calibration's, or seeded random ones)",
    )
    parser.add_argument("--config", type=Path, metavar="FILE.yaml", help="further settings; options win")
    parser.add_late = lambda parser: _add_settings(parser, without)


def _add_settings(parser: Parser, without: Collection[str]) -> None:
    from gatewright.settings import Quantising, options

    add_settings(parser, "settings", [option for option in options() if option.name not in without])
    # Here that option is the width of the input stream.
    quantising = [option for option in options(Quantising) if option.name != "--input-bits"]
    add_settings(parser, "with --calibration", quantising)


def add_settings(parser: Parser, title: str, options: Iterable[Any]) -> None:
    group = parser.add_argument_group(title)
    for option in options:
        field, text = option.field, (option.field.description or "").replace("%", "%%")
        if field.annotation is bool:
            group.add_argument(option.name, action="store_true", default=argparse.SUPPRESS, help=text)
            continue
        kinds = [field.annotation, *get_args(field.annotation)]
        choices = next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None)
        if field.default:
            text += f" Default: {field.default}."
        # The settings convert and check the text.
        several: dict[str, Any] = {"nargs": "+", "action": "extend"} if option.takes_several else {}
        group.add_argument(
            option.name,
            metavar=option.metavar,
            choices=choices,
            default=argparse.SUPPRESS,
            help=text,
            **several,
        )


def keywords(arguments: argparse.Namespace, *left_out: str) -> dict[str, Any]:
    """The parsed arguments, as the Python function of the same name takes them."""
    return {name: value for name, value in vars(arguments).items() if name not in ("run", *left_out)}
