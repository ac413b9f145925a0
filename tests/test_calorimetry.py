import datetime as dt

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from stridelib import StrideError, steady_state

TIMES_S = np.arange(3, 301, 3)
VO2 = np.where(TIMES_S < 150, 600.0, 1200.0)
WALKING_W = (16.58 * 1200 + 4.51 * 960) / 60


def lines(time, scale=1.0, separator=","):
    rows = zip(TIMES_S, VO2 * scale, strict=True)
    return "".join(f"{time(t)}{separator}{vo2:g}{separator}{0.8 * vo2:g}\n" for t, vo2 in rows)


def clock(seconds):
    return f"{seconds // 60:02}:{seconds % 60:02}"


FILES = {
    "plain": "time,VO2,VCO2\n" + lines(int),
    "units in names": "Time (min),V'O2 [L/min],vco2_L_min\n" + lines(lambda t: t / 60, 1e-3),
    "mL/s": "t (s),VO2 (mL/s),VCO2 (mL/s)\n" + lines(int, 1 / 60),
    "clock and a row of units": "t,VO2,VCO2\nhh:mm:ss,ml/min,ml/min\n\n"
    + lines(lambda t: f"00:{clock(t)}"),
    "minutes and seconds": "time,VO2,VCO2\n" + lines(clock),
    "days": "time,VO2,VCO2\n" + lines(lambda t: t / 86400),
    "decimal commas": "Zeitverlauf\n\ntime;VO2;VCO2\n"
    + lines(lambda t: t / 60, 1e-3, ";").replace(".", ","),
    "metabolic cart": '"Lab"\n"TIME ", "VO2  ", "VCO2 "\n" ", "STPD", "STPD"\n"min ", "L/min ", "L/min"\n"-----"\n'
    + lines(lambda t: t / 60, 1e-3, ", ")
    + '\n"Max VO2", 5.1, "L/min"\n"Events"\n2.0, "Start"\n"Peak"\n6.0, 5.1, 5.0\n',
}


@pytest.mark.parametrize("name", FILES)
def test_the_last_two_minutes(tmp_path, name):
    (tmp_path / "b.csv").write_text(FILES[name])
    result = steady_state(tmp_path / "b.csv", standing_W=100)
    assert (result.gross_W, result.net_W) == pytest.approx((WALKING_W, WALKING_W - 100))
    assert result.breaths == 41


def test_excel_times_beside_a_block_of_labels(tmp_path):
    workbook = Workbook()
    workbook.active.append(["ID code:", None, "t", "VO2/Kg", "VO2", "VCO2"])
    workbook.active.append(["Weight (Kg):", 80, "hh:mm:ss", "ml/min/Kg", "ml/min", "ml/min"])
    for time_s, vo2 in zip(TIMES_S, VO2, strict=True):
        workbook.active.append(
            [None, None, dt.time(0, *divmod(time_s, 60)), vo2 / 80, vo2, 0.8 * vo2]
        )
    workbook.save(tmp_path / "b.xlsx")
    assert steady_state(tmp_path / "b.xlsx").gross_W == pytest.approx(WALKING_W)


def test_the_command_says_gross_or_net(run, tmp_path):
    (tmp_path / "b.csv").write_text(FILES["plain"])
    gross = run("calorimetry", "b.csv", "--start", "0:30", "--end", 140)
    assert f"Gross metabolic rate: {WALKING_W / 2:.2f} W" in gross
    assert "This is gross" in gross
    assert f"Net metabolic rate: {WALKING_W - 90:.2f} W" in run(
        "calorimetry", "b.csv", "--standing", 90
    )
    assert "no steady state" in run("calorimetry", "b.csv", "--start", 0)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,VO2,VCO2\n" + lines(lambda t: t // 3), {}, "leaves their unit unclear"),
        ("time,VO2 (mL/min),VCO2\n" + lines(int, 1e-3), {}, "not plausible in ml/min"),
        ("time,VO2 (mL/kg/min),VCO2\n" + lines(int, 1 / 70), {}, "for the whole body"),
        ("time,VO2,VCO2\n" + lines(int, 1 / 70), {}, "no clear unit"),
        ("time,VO2,VCO2\n" + lines(int) * 2, {}, "runs backwards"),
        ("time,VO2\n3,600\n", {}, "time, VO2 and VCO2"),
        (FILES["plain"], {"window_s": (250, 400)}, "do not fill the window"),
        (FILES["plain"], {"standing_W": 1.4}, "implausible in W"),
        (FILES["plain"], {"window_s": (0, 120), "standing_W": 250}, "not below"),
    ],
    ids=range(9),
)
def test_what_is_unclear_is_refused(tmp_path, text, options, message):
    (tmp_path / "b.csv").write_text(text)
    with pytest.raises(StrideError, match=message):
        steady_state(tmp_path / "b.csv", **options)


def test_the_example_breaths_give_the_example_means(example):
    for condition, mean in pd.read_csv(example / "study.csv")[["condition", "mean"]].to_numpy():
        result = steady_state(example / f"{condition}_breaths.csv", standing_W=100)
        assert result.net_W == pytest.approx(mean, rel=0.04)
