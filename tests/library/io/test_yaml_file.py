import pytest

from dragoman.catalog.catalog_file import build_catalog
from dragoman.errors import InvalidField

CATALOG = 'version: "1"\nmodels:\n  - name: some/model\n    pairs: ["en:de"]\n    licence: MIT\n'


def test_a_version_may_be_quoted(tmp_path):
    (path := tmp_path / "catalog.yaml").write_text(CATALOG)
    assert list(build_catalog(path).models) == ["some/model"]


@pytest.mark.parametrize(
    ("plain", "typed", "cause"),
    [
        ("version: ", "version:\u00a0", r"line 1 has the special space U\+00A0"),
        ("pairs: ", "pairs:\u00a0", r"line 4 has the special space U\+00A0"),
        ("    pairs", "\tpairs", "line 4 has a tab"),
    ],
)
def test_what_only_looks_like_a_space_is_named(tmp_path, plain, typed, cause):
    (path := tmp_path / "catalog.yaml").write_text(CATALOG.replace(plain, typed))
    with pytest.raises(InvalidField, match=cause):
        build_catalog(path)
