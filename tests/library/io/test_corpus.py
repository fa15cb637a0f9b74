import gzip

import pytest

from dragoman.errors import InvalidUnicode
from dragoman.io.corpus import read_lines

TEXT = "Grüße\r\nzwei\u2028Teile\rnoch\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_as_people_save_it_gives_the_same_lines(tmp_path, encoding, pack):
    (tmp_path / "text").write_bytes(pack(TEXT.encode(encoding)))
    assert read_lines(tmp_path / "text") == ["Grüße", "zwei\u2028Teile\rnoch"]


def test_a_guessed_encoding_is_named(tmp_path, caplog):
    (tmp_path / "text").write_bytes("eins\nGrüße\n".encode("cp1252"))
    assert read_lines(tmp_path / "text") == ["eins", "Grüße"]
    assert "was read as cp1252" in caplog.text


def test_a_stray_byte_is_refused_with_its_line(tmp_path):
    (tmp_path / "text").write_bytes("Grüße\n".encode() + b"caf\xe9\n")
    with pytest.raises(InvalidUnicode, match="line 2, is not utf-8"):
        read_lines(tmp_path / "text")
