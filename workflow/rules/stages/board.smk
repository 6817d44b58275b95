# From a build's RTL to a bitstream for the ULX3S 85F. add_build(..., route=True) asks for it.


rule bitstream:
    """Put the design behind a serial link, place and route it with nextpnr, and pack the bitstream."""
    input:
        "{build}/rtl",
        [path for path in rtl_files("board") if path.endswith(".sv")],
    output:
        directory("{build}/board"),
    log:
        "{build}/logs/bitstream.log",
    benchmark:
        "{build}/benchmarks/bitstream.tsv"
    threads: 1
    resources:
        mem_mb=2000,
    params:
        settings=_hardware(only=["device", "clock_mhz", "before", "after"]),
    script:
        "../../scripts/board_bitstream.py"
