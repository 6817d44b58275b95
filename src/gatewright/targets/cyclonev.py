"""Intel's Cyclone V."""

from gatewright.targets.family import Family, Recipe, each

_MODELS = ("alm_sim", "dff_sim", "dsp_sim", "mem_sim", "misc_sim", "abc9_model")
_RECIPE = Recipe(
    library="read_verilog -lib -specify -icells -D cyclonev "
    + " ".join(f"+/intel_alm/common/{name}.v" for name in _MODELS),
    script="synth_intel_alm -family cyclonev -noiopad -noclkbuf",
    first_step="coarse",
    insertions={"map_bram": ("memory_map a:rom_style=logic",)},  # which this script alone ignores
    costs={
        "lut": each("MISTRAL_ALUT2 MISTRAL_ALUT3 MISTRAL_ALUT4 MISTRAL_ALUT5 MISTRAL_ALUT6", 1)
        | each("MISTRAL_ALUT_ARITH MISTRAL_NOT MISTRAL_BUF MISTRAL_MLAB", 1),
        "ff": {"MISTRAL_FF": 1},
        "dsp": {"MISTRAL_MUL27X27": 1, "MISTRAL_MUL18X18": 1 / 2, "MISTRAL_MUL9X9": 1 / 3},
        "bram36": {"MISTRAL_M10K": 0.25},
    },
)

FAMILY = Family(_RECIPE, luts_per_alm=2)
