import pytest

from support.programs import program


@pytest.mark.parametrize(
    ("required", "outcome"), [("", pytest.skip.Exception), ("1", pytest.fail.Exception)]
)
def test_a_missing_program_skips_a_test_but_fails_it_in_ci(
    required, outcome, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("REQUIRE_PROGRAMS", required)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="package aapt") as end:
        program("aapt2")
    assert end.type is outcome

    (tmp_path / "aapt2").touch(0o755)
    assert program("aapt2") == str(tmp_path / "aapt2")
