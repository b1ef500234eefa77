"""Like the real module, it only ever adds to what it holds."""

from pathlib import Path

numbers, decks, drawn = {}, {}, []


def init_module(db_path, code_list_file, deck_files, /):
    assert all(type(path) is str for path in (db_path, code_list_file, *deck_files.values()))
    assert Path(db_path).is_file()
    assert Path("script/constant.lua").is_file()
    for number, line in enumerate(Path(code_list_file).read_text().splitlines(), 1):
        passcode, _has_script = line.split()
        numbers[int(passcode)] = number
    for name, path in deck_files.items():
        main = Path(path).read_bytes().partition(b"extra")[0].partition(b"side")[0]
        decks[name] = [int(line) for line in main.split(b"\n") if line.isdigit()]
        assert len(decks[name]) >= 40
        if not name.startswith("_"):
            drawn.append(name)
