"""Run every chapter with papermill in a copy of the book, and build the site from that copy.

With --in-place, only run the chapters, and keep their results in the notebooks themselves.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from pathlib import Path
from typing import Any

import nbformat
import papermill
import yaml
from joblib import cpu_count

from book.pages import ChapterRun, write_generated_pages

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "_build"
STAGE = BUILD / "stage"
PLOTLY_JSON = "application/vnd.plotly.v1+json"
QUIET_KERNEL = ["--log-level=CRITICAL"]  # a cell's errors still stop the build
MEASURE_MEMORY = """\
import sys, psutil
if sys.platform == "win32":
    peak_bytes = psutil.Process().memory_info().peak_wset
else:
    import resource
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(peak_bytes)
"""


def chapters() -> list[Path]:
    """The notebooks, in the order of the table of contents."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    names = [
        toc["root"],
        *(
            chapter["file"]
            for part in toc["parts"]
            for chapter in part["chapters"]
        ),
    ]
    return [path for name in names if (path := ROOT / f"{name}.ipynb").exists()]


def execute(source: Path) -> tuple[Any, ChapterRun]:
    """Run one chapter alone, in an empty folder, and measure it."""
    notebook = nbformat.read(source, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(MEASURE_MEMORY))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        nbformat.write(notebook, Path(folder, source.name))
        try:
            done = papermill.execute_notebook(
                Path(folder, source.name),
                None,
                cwd=folder,
                progress_bar=False,
                extra_arguments=QUIET_KERNEL,
            )
        except papermill.PapermillExecutionError as error:
            raise SystemExit(f"{source.name} failed: {error}") from None
    peak_MB = int(done.cells.pop().outputs[0].text) / 2**20
    run = ChapterRun(
        source.stem, done.metadata.pop("papermill")["duration"], peak_MB
    )
    print(f"{run.name}: {run.seconds:.0f} s, {run.peak_MB:.0f} MB", flush=True)
    return done, run


def for_the_site(notebook: Any) -> Any:
    """Drop the form of each plotly figure that only JupyterLab can draw."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(PLOTLY_JSON, None)
    return notebook


def site_config() -> dict[str, Any]:
    """The committed settings, with launch buttons only if the repository's address is known."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        config["repository"]["url"] = (
            f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{repository}"
        )
    if config["repository"]["url"]:
        config["launch_buttons"]["binderhub_url"] = "https://mybinder.org"
        config["html"] = {
            "use_repository_button": True,
            "use_issues_button": True,
        }
    return config


def stage_sources() -> None:
    for old in STAGE, BUILD / "html", BUILD / ".doctrees":
        shutil.rmtree(old, ignore_errors=True)
    shutil.copytree(
        ROOT / "book",
        STAGE / "book",
        ignore=shutil.ignore_patterns(".*", "*.py", "__pycache__"),
    )
    shutil.copy(ROOT / "_toc.yml", STAGE)
    (STAGE / "_config.yml").write_text(yaml.safe_dump(site_config()), "utf-8")
    # Outside _static, since every script there is loaded by every page.
    (STAGE / "_extra").mkdir()
    (STAGE / "_extra" / "plotly.min.js").write_bytes(
        (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    )


def main() -> None:
    # One thread for each chapter, as on Binder; and the kernel must be this environment's.
    os.environ.update(
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        JUPYTER_PREFER_ENV_PATH="1",
    )
    in_place = "--in-place" in sys.argv
    with ProcessPoolExecutor(1 if in_place else min(cpu_count(), 4)) as pool:
        executed = dict(
            zip(chapters(), pool.map(execute, chapters()), strict=True)
        )
    if in_place:
        for source, (notebook, _) in executed.items():
            nbformat.write(notebook, source)
        return
    stage_sources()
    for source, (notebook, _) in executed.items():
        nbformat.write(for_the_site(notebook), STAGE / "book" / source.name)
    write_generated_pages(
        STAGE / "book" / "generated", [run for _, run in executed.values()]
    )
    jupyter_book = [
        sys.executable,
        "-c",
        "from jupyter_book.cli.main import main; main()",
    ]
    options = [
        "--path-output",
        str(ROOT),
        "--warningiserror",
        "--nitpick",
        "--keep-going",
        "--quiet",
    ]
    sys.exit(
        subprocess.run(
            [*jupyter_book, "build", str(STAGE), *options]
        ).returncode
    )


if __name__ == "__main__":
    main()
