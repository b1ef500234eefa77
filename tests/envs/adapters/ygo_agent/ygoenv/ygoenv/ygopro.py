"""The cards and decks, which the real module also keeps for the whole process."""

import sqlite3
from contextlib import closing
from pathlib import Path

numbers, attacks, decks = {}, {}, {}


def init_module(db_path, code_list_file, deck_files, /):
    assert all(type(path) is str for path in (db_path, code_list_file, *deck_files.values()))
    assert Path("script/constant.lua").is_file()
    with closing(sqlite3.connect(db_path)) as database:
        attacks.update(database.execute("select id, atk from datas"))
    for number, line in enumerate(Path(code_list_file).read_text().splitlines(), 1):
        passcode, _has_script = map(int, line.split())
        if passcode not in attacks:
            raise RuntimeError(f"[db_query_card] Card not found: {passcode}")
        numbers[passcode] = number
    for name, path in deck_files.items():
        main = Path(path).read_bytes().partition(b"extra")[0].partition(b"side")[0]
        decks[name] = [int(line) for line in main.split(b"\n") if line.isdigit()]
        assert len(decks[name]) >= 40
