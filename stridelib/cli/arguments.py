"""The options of every subcommand. Nothing heavy is imported here."""

import re
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from functools import partial
from pathlib import Path

from stridelib import __version__

METHODS = ("uae", "tae", "expander", "shape", "model-shape", "kernel", "gait-expander")
STUDIES = ("architecture", "activation", "epochs", "all", "choices", "fair", "humans", "defaults")


def number(text: str) -> float:
    """Takes a decimal comma too, unless it could be a thousands mark."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ArgumentTypeError(f"{text} is ambiguous; use a decimal point and no thousands mark")
    return float(text.replace(",", "."))


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise ArgumentTypeError("must be between 0 and 4294967295")
    return int(text)


def seconds(text: str) -> float:
    """Seconds, mm:ss or h:mm:ss."""
    return sum(number(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def _estimate(parser: ArgumentParser) -> None:
    means = parser.add_mutually_exclusive_group(required=True)
    means.add_argument(
        "table", nargs="?", type=Path, help="a table with the columns condition and mean"
    )
    means.add_argument("--mean", type=number, help="the whole body's net metabolic rate")
    add = parser.add_argument
    add("--unit", required=True, help="of the means: W or W/kg (or signal, with --fitted)")
    add("--out", type=Path, metavar="FILE", help="write the curves (.csv, .tsv or .xlsx)")
    add("--phases", type=Path, metavar="FILE", help="write the table of phases")
    add(
        "--plot",
        type=Path,
        nargs="?",
        const=Path("estimate.png"),
        metavar="FILE",
        help="draw the curves (.png, .pdf or .svg; default estimate.png)",
    )
    add("--baseline", metavar="CONDITION", help="show the change from this condition")
    add = parser.add_argument_group("gait").add_argument
    add("--angles", type=Path, metavar="FILE", help="hip, knee and ankle angles")
    add("--moments", type=Path, metavar="FILE", help="their moments")
    add("--forces", type=Path, metavar="FILE", help="ground forces, to find the heel strikes")
    add("--mass", type=number, metavar="KG", help="body mass")
    add("--side", default="right", help="right (default) or left")
    add("--stride-time", type=number, metavar="S", help="for tables of one gait cycle")
    add(
        "--moment-unit",
        metavar="UNIT",
        help="Nm, Nm/kg, Nmm/kg or Nmm, if their size leaves it unclear",
    )
    group = parser.add_argument_group("estimator")
    method = group.add_mutually_exclusive_group()
    method.add_argument(
        "--method",
        type=str.lower,
        choices=("adult-shape", *METHODS),
        metavar="METHOD",
        help=f"adult-shape (default without gait), {', '.join(METHODS)} (default with gait)",
    )
    method.add_argument(
        "--fitted", type=Path, metavar="FILE", help="an estimator from `stridelib train`"
    )
    group.add_argument(
        "--model", help="one cost model, such as umberger (default: the average of all)"
    )


def _calorimetry(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="a COSMED or Parvo export, or a table of time, VO2 and VCO2")
    add(
        "--start",
        type=seconds,
        metavar="TIME",
        help="in seconds or mm:ss (default: 2 minutes before the end)",
    )
    add("--end", type=seconds, metavar="TIME", help="default: the last breath")
    add("--standing", type=number, metavar="W", help="the standing rate, to subtract")


def _fitting(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "curves",
        type=Path,
        nargs="?",
        help="a table with the header condition,model,1,2,... (default: the bundled one)",
    )
    add(
        "--method",
        type=str.lower,
        choices=METHODS,
        required=True,
        metavar="METHOD",
        help=", ".join(METHODS),
    )
    add(
        "--gaits",
        type=Path,
        metavar="FILE",
        help="for gait-expander (default: gaits.csv beside the curves)",
    )
    add("--epochs", type=count, help="for uae, tae and expander (default: the paper's)")
    add("--device", choices=("cpu", "cuda"), help="for uae, tae and expander (default: cpu)")
    add("--seed", type=seed, default=0, help="default: 0")


def _train(parser: ArgumentParser) -> None:
    _fitting(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="MODEL", help="the file to save it in"
    )


def _evaluate(parser: ArgumentParser) -> None:
    _fitting(parser)
    add = parser.add_argument
    add(
        "--hold-out",
        action="append",
        metavar="CONDITION",
        help="to score; may be repeated (default: unperturbed)",
    )
    add("--repeats", type=count, default=5, help="number of seeds (default: 5)")
    add("--out", type=Path, metavar="FILE", help="write every score")


def _long_run(parser: ArgumentParser, folder: str) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="FOLDER", help=f"default: {folder}")
    add("--workers", type=count, help="local processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _simulate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--set",
        choices=("paper", "repeats", "varied"),
        help="only this set (default: paper and repeats)",
    )
    add("--condition", metavar="NAME", help="only this one, such as unperturbed or pulse_12_at_25")
    add(
        "--runs",
        type=count,
        help="simulated walks in each search (default: as for the bundled data)",
    )
    add("--seed", type=seed, help="added to each search's seed (default: 0)")
    _long_run(parser, "results")
    add = parser.add_argument_group("a pull of your own").add_argument
    add("--peak", type=number, metavar="PERCENT", help="of body weight")
    add("--timing", type=number, metavar="PERCENT", help="of a step, from heel strike to the peak")
    add("--width", type=number, metavar="PERCENT", help="of a step (default: 66)")
    add("--constant", type=number, metavar="PERCENT", help="of body weight")


def _study(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "name",
        choices=STUDIES,
        metavar="NAME",
        help="the paper's architecture, activation, epochs, or all three; "
        "our choices, fair or humans; or defaults, to refit the shipped estimators",
    )
    add("--repeats", type=count, help="number of seeds (default: as in the book)")
    add(
        "--device",
        choices=("cpu", "cuda"),
        default="cpu",
        help="for the paper's studies (default: cpu)",
    )
    add(
        "--recordings",
        type=Path,
        metavar="FOLDER",
        help="for humans: read them here, and download nothing",
    )
    _long_run(parser, "results/studies, results/humans or results/models")


COMMANDS = {
    "estimate": (
        _estimate,
        "Estimate the cost within the stride from its mean",
        "--mean 280 --unit W --out curve.csv --plot",
    ),
    "calorimetry": (
        _calorimetry,
        "Turn breath-by-breath data into watts",
        "walk.xlsx --standing 105",
    ),
    "train": (
        _train,
        "Fit an estimator to your own curves",
        "curves.csv --method kernel --out mine.safetensors",
    ),
    "evaluate": (
        _evaluate,
        "Score an estimator on held-out conditions",
        "data/curves.csv --hold-out unperturbed --method expander",
    ),
    "simulate": (
        _simulate,
        "Regenerate the walking data; resumes if stopped",
        "--peak 10 --timing 20",
    ),
    "study": (_study, "Rerun a study of the book; resumes if stopped", "architecture"),
}


def subcommand_parsers(parser: ArgumentParser) -> dict[str, ArgumentParser]:
    subparsers, made = parser.add_subparsers(dest="command", required=True, metavar="COMMAND"), {}
    for name, (add_options, purpose, example) in COMMANDS.items():
        made[name] = subparsers.add_parser(
            name,
            help=purpose,
            description=f"{purpose}.",
            epilog=f"example: stridelib {name} {example}",
            formatter_class=partial(RawDescriptionHelpFormatter, max_help_position=26),
        )
        add_options(made[name])
    return made


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "stridelib", description="When in a walking stride is its metabolic cost spent?"
    )
    parser.add_argument("--version", action="version", version=__version__)
    subcommand_parsers(parser)
    return parser
