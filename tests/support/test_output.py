import numpy as np
import pandas as pd
import pytest

from spikeising.support import output


@pytest.mark.parametrize("n_rows", [0, 1, 3000])
def test_a_table_in_parts_is_written_as_pandas_writes_it_whole(n_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_ROWS_AT_A_TIME", 700)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "name": rng.choice(["a,b", 'say "c"', "", "d\ne"], 3000),
            "size": rng.choice([np.nan, 1e-7, 0.1], 3000),
            "count": pd.array(rng.choice([1, None], 3000), "Int64"),
            "found": rng.random(3000) < 0.5,
        },
        index=np.zeros(3000, int),
    )[:n_rows]
    before = table.copy()
    output.write_csv(table, tmp_path / "a.csv")
    wanted = before.to_csv(index=False, lineterminator="\r\n")
    assert (tmp_path / "a.csv").read_bytes() == wanted.encode()
    assert table.equals(before)


@pytest.mark.parametrize("table", [{"µ": [1, 2, 3]}, {"unit": ["a", "b", "µ"]}])
def test_text_beyond_ascii_anywhere_gets_one_byte_order_mark(table, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_ROWS_AT_A_TIME", 1)
    output.write_csv(pd.DataFrame(table), tmp_path / "a.csv")
    text = (tmp_path / "a.csv").read_text("utf-8")
    assert text.startswith("\ufeff") and text.count("\ufeff") == 1 and "µ" in text
