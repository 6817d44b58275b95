"""The searches that make up each study of the experiment, from config/experiments/knn.yaml."""

from typing import Any

from gatewright.blocks.knn.settings import Settings, Shape

Case = dict[str, Any]
_EXACT = (False, True)
# Each technique, and the settings that switch it off.
_TECHNIQUES: dict[str, dict[str, Any]] = {
    "keyframe scheduling": {"group_size": 1},
    "caches": {"cached": False},
    "trace-coded queues": {"burst_words": 1},
}


def studies(config: dict[str, Any]) -> dict[str, list[Case]]:
    """A case names its design, its pair of clouds, how many points to draw, and its settings."""
    shape = Shape(**config["design"])

    def case(label: str = "", pair: str = "", count: int | None = config["points"], **changes: Any) -> Case:
        design = changes.pop("design", shape)
        settings = Settings.checked(config["search"] | changes).model_dump()
        name = pair or config["scored"]
        clouds = {"pair": name, "scans": config["pairs"][name], "count": count}
        return {"label": label, "design": design.name, **clouds, "settings": settings}

    # The first rows run on a design of one branch and one channel, which is also quicker to simulate.
    single = Shape(branches=1, channels=1)
    off = {key: value for settings in _TECHNIQUES.values() for key, value in settings.items()}
    ladder = [case("baseline", design=single, **off)]
    for name, settings in _TECHNIQUES.items():
        off = {key: value for key, value in off.items() if key not in settings}
        ladder.append(case(f"+ {name}", design=single, **off))
    ladder += [case("+ channels", branches=1), case("+ branches")]
    ladder += [case(f"all but {name}", **settings) for name, settings in _TECHNIQUES.items()]

    scaling = [
        case("channels", channels=count)
        if count <= shape.channels
        else case("channels", design=Shape(branches=shape.branches, channels=count))
        for count in config["channels"]
    ]
    scaling += [case("branches", branches=count) for count in range(1, shape.branches + 1)]
    tuning, scenes = config["tuning"], [config["scored"], *config["scenes"]]
    trials = {"as chosen": dict[str, Any]()}
    trials |= {
        ", ".join(f"{key} {value}" for key, value in trial.items()): trial for trial in tuning["changes"]
    }
    return {
        "scenes": [case(pair=pair, exact=exact) for pair in scenes for exact in _EXACT],
        "sizes": [case(count=count, exact=exact) for exact in _EXACT for count in [*config["sizes"], None]],
        "neighbours": [case(k=k, exact=exact) for exact in _EXACT for k in config["neighbours"]],
        "techniques": ladder,
        "scaling": scaling,
        "tradeoff": [case(reach=reach) for reach in config["reaches"]] + [case(exact=True)],
        "tuning": [case(name, pair, **trial) for pair in tuning["pairs"] for name, trial in trials.items()],
    }
