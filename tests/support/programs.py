"""The system programs that some tests need, and that `make test` cannot install without root."""

import os
import shutil
from pathlib import Path

import pytest

# The Debian package of each. .ci/run installs them all.
PACKAGES = {
    "aapt2": "aapt",
    "aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu",
    "chromium": "chromium",
    "curl": "curl",
    "docker-compose": "docker-compose",
    "epubcheck": "epubcheck",
    "ffmpeg": "ffmpeg",
    "fribidi": "libfribidi-bin",
    "gcc": "gcc",
    "git": "git",
    "initdb": "postgresql",
    "java": "default-jre-headless",
    "javac": "default-jdk-headless",
    "jq": "jq",
    "lconvert": "qt6-l10n-tools",
    "llama-server": "llama.cpp (from conda-forge, as Debian 12 has none)",
    "lrelease": "qt6-l10n-tools",
    "mcs": "mono-mcs libmono-system-windows-forms4.0-cil",
    "micromamba": "micromamba (from conda-forge, as Debian has none)",
    "mono": "mono-mcs",
    "msgcat": "gettext",
    "msgfmt": "gettext",
    "msgmerge": "gettext",
    "node": "nodejs",
    "npm": "npm",
    "pdftoppm": "poppler-utils",
    "pdftotext": "poppler-utils",
    "pgbouncer": "pgbouncer",
    "plget": "gnustep-base-runtime",
    "prometheus": "prometheus",
    "promtool": "prometheus",
    "qemu-aarch64": "qemu-user",
    "qpdf": "qpdf",
    "setarch": "util-linux",
    "soffice": "libreoffice",
}
# Debian keeps its servers and Qt's tools off a user's PATH.
_SERVER_FOLDERS = [
    "/usr/sbin",
    "/usr/lib/qt6/bin",
    *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
]


def program(name):
    """Its path. Where it is missing, see `lacking`."""
    package = PACKAGES[name]
    if path := shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *_SERVER_FOLDERS])):
        return path
    return lacking(name, package)


def lacking(name, package):
    """Skips the test, or fails it if REQUIRE_PROGRAMS is set."""
    reason = f"needs {name}: install the package {package}"
    if os.environ.get("REQUIRE_PROGRAMS"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
