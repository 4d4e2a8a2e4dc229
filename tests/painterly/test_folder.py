import json

import pytest
from sheen.painterly.folder import METADATA, ImageFolder, Record, find_splits, read_shard, write_shard
from sheen.support.errors import SheenError


def make_shard(folder, count):
    records = [
        Record(f"{n}.png", "edges/0.png", f"A café\u2028{folder.name} {n}", "café", {"n": n}) for n in range(count)
    ]
    (folder / "edges").mkdir(parents=True)
    for name in ("edges/0.png", *(record.file_name for record in records)):
        (folder / name).touch()
    write_shard(folder, records)
    return records


def test_records_come_back_by_number_across_shards(tmp_path):
    sizes = {"a": 3, "b": 0, "c": 2}
    expected = [(tmp_path / name, record) for name in sizes for record in make_shard(tmp_path / name, sizes[name])]
    assert list(ImageFolder(find_splits(tmp_path)[0])) == expected
    row = json.loads((tmp_path / "c" / METADATA).read_bytes().splitlines()[1])
    assert row.keys() == {"file_name", "conditioning_image", "text", "subject", "n"}


def test_held_out_and_unfinished_shards_are_not_trained_on(tmp_path):
    for name in ("train/test", "train/1", "train/.2", "Test/0"):
        make_shard(tmp_path / name, 1)
    (tmp_path / "train/1" / METADATA).unlink()
    assert find_splits(tmp_path) == ([tmp_path / "train/test"], [tmp_path / "Test/0"])


def test_metadata_saved_on_windows_reads_the_same(tmp_path):
    records, path = make_shard(tmp_path, 2), tmp_path / METADATA
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n").replace(b"/", b"\\\\"))
    assert list(read_shard(tmp_path)) == [record for _, record in ImageFolder([tmp_path])] == records


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"file_name": "0.png"', "is not JSON"),
        ("[]", 'needs a string in "file_name"'),
        ('{"file_name": "0.png", "conditioning_image": "0.png", "text": null}', 'needs a string in "text"'),
        ('{"file_name": "0.png", "conditioning_image": "gone/1.png", "text": ""}', "names gone/1.png"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    make_shard(tmp_path, 2)
    with (tmp_path / METADATA).open("a") as file:
        file.write(line)
    with pytest.raises(SheenError, match=f"{METADATA}, line 3, {message}"):
        ImageFolder([tmp_path])
