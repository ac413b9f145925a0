"""What each subcommand does. Each imports only what it needs, to start quickly."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import stridelib
from stridelib.curves import Curves
from stridelib.errors import StrideError
from stridelib.estimators import Estimator
from stridelib.files import DATA, TABLE_SUFFIXES, check_output, whole_file, write_table
from stridelib.readers.trials import Trial

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


def _trials(o: Namespace) -> list[Trial]:
    files = tuple(file for file in (o.angles, o.moments, o.forces) if file)
    reading = {"mass_kg": o.mass, "side": o.side, "moment_unit": o.moment_unit}
    if o.table:
        if files or o.stride_time is not None:
            raise StrideError(
                "With a table, give the gait in its columns angles, moments, forces and stride_time."
            )
        return stridelib.read_trials(o.table, o.unit, **reading)
    if not files:
        return [Trial("walking", o.mean, mass_kg=o.mass)]
    if not (o.angles and o.moments and o.mass is not None):
        raise StrideError("A gait needs --angles, --moments and --mass.")
    gait = stridelib.read_gait(
        o.angles, o.moments, o.forces, stride_time_s=o.stride_time, **reading
    )
    return [Trial("walking", o.mean, mass_kg=o.mass, gait=gait, files=files)]


def estimate(o: Namespace) -> None:
    trials = _trials(o)
    inputs = {o.table, o.fitted, *(file for trial in trials for file in trial.files)}
    outputs = [path for path in (o.out, o.phases, o.plot) if path]
    if len({str(path.resolve()).casefold() for path in outputs}) < len(outputs):
        raise StrideError("Each output needs a file of its own.")
    for path in outputs:
        check_output(path, inputs, FIGURE_SUFFIXES if path is o.plot else TABLE_SUFFIXES)
    method = stridelib.load_estimator(o.fitted) if o.fitted else o.method
    result = stridelib.estimate(trials, o.unit, method=method, model=o.model)
    summary = result.summary(o.baseline)
    with ExitStack() as drafts:  # all the files, or none
        if o.plot:
            result.plot(o.baseline).savefig(drafts.enter_context(whole_file(o.plot)), dpi=300)
        if o.out:
            write_table(result.curves(o.baseline), drafts.enter_context(whole_file(o.out)))
        if o.phases:
            write_table(result.phases(o.baseline), drafts.enter_context(whole_file(o.phases)))
    print(summary)
    if outputs:
        print(f"Wrote {', '.join(map(str, outputs))}")


def calorimetry(o: Namespace) -> None:
    print(stridelib.steady_state(o.file, window_s=(o.start, o.end), standing_W=o.standing))


def _curves_and_estimator(o: Namespace, suffixes: tuple[str, ...]) -> tuple[Curves, Estimator]:
    given = {name: value for name in ("epochs", "device") if (value := getattr(o, name))}
    estimator = stridelib.make_estimator(o.method, seed=o.seed, **given)
    path = o.curves or DATA / "curves.csv"
    gaits = o.gaits or path.with_name("gaits.csv")
    if o.out:
        check_output(o.out, [path, gaits], suffixes)
    if estimator.needs_gait and path.exists() and not gaits.exists():
        raise StrideError(
            f"{o.method} needs a gait table, and there is no {gaits}. Name it with --gaits."
        )
    return stridelib.read_curves(path, gaits if estimator.needs_gait else None), estimator


def train(o: Namespace) -> None:
    curves, estimator = _curves_and_estimator(o, ())
    estimator.fit_with_band(curves, show_progress=True)
    estimator.origin = f"{o.method}, fitted to {len(curves.values)} curves"
    estimator.save(o.out)
    if estimator.band.size:
        reach = estimator.half_width().mean()
        print(f"On left-out conditions, its 90 % band is +/-{reach:.0%} of the mean.")
    print(f"Wrote {o.out}: {estimator.origin}. Use it with `stridelib estimate --fitted {o.out}`.")


def evaluate(o: Namespace) -> None:
    curves, estimator = _curves_and_estimator(o, TABLE_SUFFIXES)
    scores = stridelib.evaluate(
        curves, estimator, o.hold_out or "unperturbed", o.repeats, show_progress=True
    )
    if o.out:
        write_table(scores, o.out)
    by_seed = scores.pivot_table("r", "model", "seed", sort=False, dropna=False)
    table = scores.drop(columns="seed").groupby("model", sort=False).mean(numeric_only=True)
    table.insert(1, "sd_of_r", by_seed.std(axis=1))
    table.loc["(all)"] = table.mean()
    table.loc["(all)", "sd_of_r"] = by_seed.mean().std()
    print(f"{o.method}, {o.repeats} seed(s), scored on {', '.join(scores['condition'].unique())}")
    print(
        table.dropna(axis=1, how="all").to_string(float_format="{:.3f}".format, index_names=False)
    )
    if scores["r"].isna().any():
        print("r is undefined, and left empty, where a curve is flat.")


def simulate(o: Namespace) -> None:
    from stridelib.conditions import SETS, find_condition, pull_condition

    pull = {
        n: v / 100
        for n in ("peak", "timing", "width", "constant")
        if (v := getattr(o, n)) is not None
    }
    if sum(map(bool, (pull, o.condition, o.set))) > 1:
        raise StrideError("Choose one of --set, --condition and a pull of your own.")
    if ("peak" in pull) != ("timing" in pull) or ("width" in pull and "peak" not in pull):
        raise StrideError("A pulse needs both --peak and --timing.")
    folder, workers = o.out or Path("results"), stridelib.Workers(o.workers, o.scheduler)
    if pull or o.condition:
        work = {
            folder: [
                pull_condition(stridelib.Pull(**pull)) if pull else find_condition(o.condition)
            ]
        }
    else:
        names = [o.set] if o.set else ["paper", "repeats"]
        work = {folder / ("" if name == "paper" else name): SETS[name]() for name in names}
    for place, conditions in work.items():
        chosen = [
            c._replace(runs=o.runs or c.runs, seed=c.seed + (o.seed or 0)) for c in conditions
        ]
        curves = stridelib.simulate(chosen, place, workers)
        print(f"Wrote {place / 'curves.csv'}: {len(curves.values)} curves")


def study(o: Namespace) -> None:
    from stridelib.studies import choices, defaults, fair, humans, paper

    folder = o.out or Path(
        "results", {"humans": "humans", "defaults": "models"}.get(o.name, "studies")
    )
    settings = {"workers": stridelib.Workers(o.workers, o.scheduler)} | (
        {"repeats": o.repeats} if o.repeats else {}
    )
    is_paper = o.name in (*paper.GRIDS, "all")
    if (
        (o.device != "cpu" and not is_paper)
        or (o.recordings and o.name != "humans")
        or (o.repeats and o.name == "defaults")
    ):
        raise StrideError(
            f"One of --device, --recordings and --repeats does not apply to {o.name}."
        )
    if is_paper:
        for name in paper.GRIDS if o.name == "all" else [o.name]:
            results = paper.study(name, folder, device=o.device, **settings)
            print(f"{folder / name}.csv holds {len(results):,} scores")
        return
    if o.name == "humans":
        if "subject01" not in set(humans.study_humans(folder, o.recordings, **settings)["group"]):
            print("Left out subject01: its OpenSim results cannot be downloaded. See --recordings.")
    else:
        runs = {
            "choices": choices.study_choices,
            "fair": fair.study_fair,
            "defaults": defaults.fit_defaults,
        }
        runs[o.name](folder, **settings)  # type: ignore[operator]
    print(f"The results are in {folder}")
