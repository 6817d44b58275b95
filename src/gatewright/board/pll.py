"""The ECP5's PLL, which makes the design's clock from the board's 25 MHz oscillator."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gatewright.errors import GatewrightError
from gatewright.hdl.module import Module

OSCILLATOR_MHZ = 25
_MULTIPLIERS = range(17, 32)  # the VCO runs from 400 to 800 MHz
_DIVIDERS = range(2, 129)
_CENTRAL_MULTIPLIER = 24
_LOW = ("RST", "STDBY", "PLLWAKESYNC", "ENCLKOP", "ENCLKOS", "PHASESEL0", "PHASESEL1")
_HIGH = ("PHASEDIR", "PHASESTEP", "PHASELOADREG")


@dataclass(frozen=True)
class Pll:
    """CLKOP feeds back at the oscillator's frequency, and CLKOS is the design's clock."""

    multiplier: int
    divider: int

    @classmethod
    def at_most(cls, mhz: float) -> Pll:
        """The fastest setting that does not exceed `mhz`, with the VCO nearest the middle of its range."""
        every = (cls(multiplier, divider) for multiplier in _MULTIPLIERS for divider in _DIVIDERS)
        fitting = [pll for pll in every if pll.mhz <= mhz]
        if not fitting:
            slowest = cls(_MULTIPLIERS[0], _DIVIDERS[-1]).mhz
            raise GatewrightError(
                f"The ULX3S cannot make a clock of {mhz:g} MHz. Its slowest is {slowest:.2f}."
            )
        return max(fitting, key=lambda pll: (pll.mhz, -abs(pll.multiplier - _CENTRAL_MULTIPLIER)))

    @property
    def mhz(self) -> float:
        return OSCILLATOR_MHZ * self.multiplier / self.divider

    @property
    def phase(self) -> int:
        return self.multiplier // 2 - 1

    def add_to(self, top: Module) -> None:
        """Drive `clk` and `locked` from `clk_25mhz`, with the loop filter that ecppll gives."""
        top.lines += [
            "wire clk, locked, feedback;",
            f'(* FREQUENCY_PIN_CLKI="{OSCILLATOR_MHZ}", FREQUENCY_PIN_CLKOP="{OSCILLATOR_MHZ}" *)',
            f'(* FREQUENCY_PIN_CLKOS="{self.mhz:g}" *)',
            '(* ICP_CURRENT="12", LPF_RESISTOR="8", MFG_ENABLE_FILTEROPAMP="1", MFG_GMCREF_SEL="2" *)',
        ]
        parameters = {"CLKI_DIV": 1, "CLKFB_DIV": 1, "FEEDBK_PATH": '"CLKOP"'}
        for output, divider in (("CLKOP", self.multiplier), ("CLKOS", self.divider)):
            parameters |= {
                f"{output}_ENABLE": '"ENABLED"',
                f"{output}_DIV": divider,
                f"{output}_CPHASE": self.phase,
            }
        ports = dict(CLKI="clk_25mhz", CLKOP="feedback", CLKFB="feedback", CLKOS="clk", LOCK="locked")
        top.instance(
            "EHXPLLL", parameters, ports | dict.fromkeys(_LOW, "1'b0") | dict.fromkeys(_HIGH, "1'b1")
        )

    def set_in(self, configuration: str) -> str:
        """A routed design's text configuration with these dividers, which spares routing it again."""
        words = {
            "CLKOP_DIV": self.multiplier - 1,
            "CLKOS_DIV": self.divider - 1,
            "CLKOP_CPHASE": self.phase,
            "CLKOS_CPHASE": self.phase,
        }
        for name, value in words.items():
            configuration, count = re.subn(
                rf"^word: {name} [01]{{7}}$", f"word: {name} {value:07b}", configuration, flags=re.MULTILINE
            )
            if count != 1:
                raise GatewrightError(f"nextpnr wrote {count} settings named {name}, where one PLL has one.")
        return configuration
