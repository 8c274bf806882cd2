"""The real ucimlrepo client against a stand-in on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from ucimlrepo import fetch

from pipeline import StudyError
from pipeline.api import settings_for
from pipeline.data.uci import load_uci
from pipeline.files import BUNDLED
from pipeline.report.wording.notes import word_note
from pipeline.study.choices import load_data

WINES = pd.concat(
    pd.read_csv(BUNDLED / "data" / f"winequality-{color}.csv", sep=";")[:150].assign(color=color)
    for color in ("red", "white")
).rename(columns=lambda name: name.replace(" ", "_"))
RED = ["data=wine_red", "data.source=uci"]

RNG = np.random.default_rng(0)
RENTALS = pd.DataFrame(
    {
        "station": RNG.integers(1, 5, 40),
        "season": RNG.integers(1, 5, 40),
        "wind": np.resize([1.125, 250, 2.375], 40),
        "doors": np.resize(["2", "4", "5more"], 40),
        "casual": RNG.integers(0, 9, 40),
        "count": RNG.integers(0, 2, 40),
    }
)
RENTAL_ROLES = {"station": "ID", "casual": "Other", "count": "Target"}
RENTAL_TYPES = {"season": "Categorical", "wind": "Continuous", "doors": "Integer"}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.fault
        if self.path.startswith("/api"):
            time.sleep(2 * (fault == "slow"))
            whole = body = "<html>" if fault == "not json" else self.description()
        else:
            whole = body = self.server.table.to_csv(index=False)
            if fault == "cut in a row":
                body = whole[:-30]
            if fault == "cut between rows":
                body = whole[: whole.index("\n", 900) + 1]
        is_down = fault == "down" or (fault == "no file" and "csv" in self.path)
        self.send_response(500 if is_down else 200)
        if fault != "cut in a row":
            self.send_header("Content-Length", str(len(whole)))
        self.end_headers()
        self.wfile.write(body.encode())

    def description(self):
        site = self.server
        if site.fault == "unknown":
            return json.dumps({"status": 404, "message": "not found"})
        variables = [
            {"name": name, "role": site.roles.get(name, "Feature"), "type": site.types.get(name)}
            for name in site.table
        ]
        metadata = {
            "name": "A table",
            "data_url": f"{site.address}/data.csv",
            "num_instances": site.described_rows,
            "additional_info": None,
            "intro_paper": None,
            "variables": variables,
        }
        return json.dumps({"status": 200, "data": metadata})

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(here):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    server.address = f"http://127.0.0.1:{server.server_port}"
    server.override = f"data.api_url={server.address}/api"
    server.fault, server.table, server.described_rows = None, WINES, 150
    server.roles, server.types = {"quality": "Target", "color": "Other"}, {}
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield server
    server.shutdown()


def load(*overrides):
    return load_data(settings_for(overrides)).data


def load_rentals(site, *overrides):
    site.table, site.roles, site.types = RENTALS, RENTAL_ROLES, RENTAL_TYPES
    return load("data=uci", "data.id=275", site.override, *overrides)


def test_wine_by_colour_and_then_from_the_cache(site, study):
    red = study("models=[majority]", "split.repeats=1", *RED, site.override).manifest
    assert (red["rows"], len(red["features"])) == (150, 11)
    assert dict(red["data"]["classes"])["high"] == (WINES.quality[WINES.color == "red"] >= 6).sum()
    site.fault = "down"
    both = load("data=uci", "data.id=186", "data.threshold=6", site.override)
    assert (len(both.y), both.columns[-1].name) == (300, "color")
    with pytest.raises(StudyError, match="cannot get data set 186"):
        load(*RED, site.override, "data.refresh=true")


@pytest.mark.parametrize(
    "fault", ["down", "slow", "unknown", "not json", "no file", "cut in a row", "cut between rows"]
)
def test_a_failed_download_is_one_line_and_is_not_cached(site, here, fault):
    site.fault = fault
    with pytest.raises(StudyError, match=r"^cannot get data set 186 from the UCI repository: .+$"):
        load(*RED, site.override, f"data.timeout={0.3 if fault == 'slow' else 20}")
    assert not list(here.rglob("186.json"))


def test_a_damaged_cache_is_downloaded_again(site, here):
    first = load(*RED, site.override).hash
    (cached,) = here.rglob("186.json")
    cached.write_bytes(cached.read_bytes()[:5000])
    assert load(*RED, site.override).hash == first


def test_roles_and_types_are_honoured(site):
    data = load_rentals(site)
    kinds = {column.name: column.kind for column in data.columns}
    assert kinds == {"season": "category", "wind": "number", "doors": "category"}
    assert data.features.wind.tolist() == RENTALS.wind.tolist()
    assert list(data.left_out) == ["station", "casual"]
    assert "casual" in load_rentals(site, "data.numbers=[casual]").features


def test_cells_arrive_as_they_are_written(site):
    written = {
        "zip": ["007", "07", "7", "010"],
        "country": ["NA", "DE", "NaN", "NA"],
        "wind": ["1.125", "NA", "250", "?"],
        "pain": ["None", "Mild", "Mild", "None"],
    }
    site.table = pd.DataFrame(written)
    site.types = {"zip": "Categorical", "wind": "Continuous"}
    settings = settings_for(["data=uci", "data.id=1", site.override]).data

    for fault in (None, "down"):  # the second time from the cache
        site.fault = fault
        cells = load_uci(settings).cells
        assert cells.zip.tolist() == written["zip"]
        assert cells.pain.tolist() == written["pain"]
        assert cells.country.fillna("gap").tolist() == ["NA", "DE", "gap", "NA"]
        np.testing.assert_array_equal(cells.wind, [1.125, np.nan, 250, np.nan])


def test_a_cached_table_that_the_client_had_parsed_is_downloaded_again(site, here):
    first = load(*RED, site.override).hash
    (cached,) = here.rglob("186.json")
    record = json.loads(cached.read_text())
    record["csv"] = record.pop("csv_as_written").replace("7.4", "")
    cached.write_text(json.dumps(record))
    assert load(*RED, site.override).hash == first


def test_fewer_rows_than_described_are_accepted_and_told(site):
    site.described_rows = 42
    data = load_rentals(site)
    assert len(data.y) == 40
    assert any("42 rows" in word_note(note) for note in data.notes)


def test_a_mirror_neither_sticks_nor_shares_its_cache(site, monkeypatch):
    monkeypatch.setattr(fetch, "API_BASE_URL", usual := f"{site.address}/api/usual")
    assert len(load(*RED, site.override).y) == 150
    assert usual == fetch.API_BASE_URL
    site.table = WINES[20:]
    assert len(load(*RED).y) == 130
    assert len(load(*RED, site.override).y) == 150
