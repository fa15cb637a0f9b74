"""Languages' tags, names and groups, and how a caller's language is matched to a model's."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from dragoman.errors import LoadError, brief

if TYPE_CHECKING:  # imported on use, so that a network can be loaded without it
    import langcodes

_LONGEST_NAME = 64
_NAMES_REMEMBERED = 4096
# Models use these codes, but the registry lacks them or does not tie them to the usual tag.
_MODEL_CODES = {"pob": "pt-BR", "jap": "ja", "pbt": "ps", "zlm": "ms"}
# Written Norwegian is Bokmål unless it says otherwise, so each of these serves for the other.
_SERVES_FOR = {"no": "nb", "nb": "no"}
# Two scripts are in everyday use for these languages, so a tag keeps even the likelier one.
_TWO_SCRIPTS = ("sr", "zh")
# A checkpoint of OPUS-MT names its group of sources, such as roa, and does not list them. These are
# each group's widely written languages, which its models had the most text for.
# The keys are ISO 639-5 codes, and in capitals OPUS-MT's older names. A member may be a group.
_GROUPS = {
    "aav": "mkh",
    "afa": "ber cus sem ha",
    "alv": "bnt ee ff ig sg wo yo",
    "art": "eo ia io",
    "bat": "lt lv",
    "ber": "kab",
    "bnt": "lg ln nso ny rn rw sn st sw tn ts xh zu",
    "cau": "ccs ab ce",
    "ccs": "ka",
    "cel": "br cy ga gd gv kw",
    "cpf": "ht mfe",
    "cpp": "id ms pap",
    "cus": "so",
    "dra": "kn ml ta te",
    "euq": "eu",
    "fiu": "et fi hu se",
    "gem": "gmq gmw",
    "gmq": "da fo is nb nn sv",
    "gmw": "af de en fy lb nds nl yi",
    "grk": "el",
    "iir": "inc ira",
    "inc": "as bn gu hi mr ne or pa sd si ur",
    "ine": "bat cel gem grk iir itc sla hy sq",
    "ira": "ckb fa ku os ps tg",
    "itc": "roa la",
    "map": "poz",
    "mkh": "km vi",
    "mul": "afa art cau dra euq ine map mkh nic sit tai tut urj ja",
    "nic": "alv",
    "phi": "ceb fil ilo war",
    "poz": "pqe pqw",
    "pqe": "fj haw mi sm to ty",
    "pqw": "phi id jv mg ms su",
    "roa": "ast ca es fr gl ht it oc pt ro",
    "sem": "am ar he mt ti",
    "sit": "zhx bo my",
    "sla": "zle zls zlw",
    "tai": "lo th",
    "taw": "tai",
    "trk": "az ba cv kk ky tk tr tt ug uz",
    "tut": "trk mn",
    "urj": "fiu",
    "zhx": "yue zh-Hans zh-Hant",
    "zle": "be ru uk",
    "zls": "sh bg mk sl",
    "zlw": "cs pl sk",
    "CELTIC": "cel",
    "NORTH_EU": "SCANDINAVIA af de fy nl",
    "NORWAY": "nb nn",
    "ROMANCE": "ca es fr gl it la oc pt ro",
    "SAMI": "se sma smj smn sms",
    "SCANDINAVIA": "gmq",
    "ZH": "zhx",
    # Serbo-Croatian is one code for what callers ask for as three languages.
    "hbs": "sh",
    "sh": "bs hr sr-Cyrl sr-Latn",
}


class _Language(NamedTuple):
    code: str
    script: str | None  # as it was named
    territory: str | None
    likely_script: str | None  # the named one, or else the usual one in that territory


def best_match(wanted: str, served: Collection[str]) -> str | None:
    """The most specific served tag that the wanted tag or name may fall back to."""
    if wanted in served:
        return wanted
    asked = _parse(wanted) if len(wanted) <= _LONGEST_NAME else None
    if asked is None:
        return None
    codes = (asked.code, _SERVES_FOR.get(asked.code))
    ranked = []
    for tag in served:
        offered = _parse(tag)
        if offered is None or offered.code not in codes:
            continue
        other_script = offered.likely_script != asked.likely_script
        if other_script and (asked.script or asked.territory):
            continue  # zh-Hant and zh-TW never become zh-Hans
        distance = (
            offered.code != asked.code,
            other_script,
            offered.territory != asked.territory,
            offered.territory is not None,
            offered.script != asked.script,
        )
        ranked.append((distance, tag))
    return min(ranked)[1] if ranked else None


def same_script(first: str, second: str) -> bool:
    """Whether two tags name one script, or leave it to be understood."""
    one, other = _parse(first), _parse(second)
    return one is not None and other is not None and one.likely_script == other.likely_script


def standard_tag(code: str) -> str | None:
    """A model's name for a language as BCP 47: deu_Latn is de, and cmn_Hans is zh-Hans."""
    return _standard_tag(code) if len(code) <= _LONGEST_NAME else None


def tag_of(name: str) -> str | None:
    """The standard tag for a tag or a language's name."""
    if (tag := standard_tag(name.strip())) or len(name) > _LONGEST_NAME:
        return tag
    found = _from_name(name.strip())
    return standard_tag(found.to_tag()) if found else None


def codes_by_tag(codes: Iterable[str]) -> dict[str, str]:
    """A model's codes by their standard tags. Codes that name no language are left out.

    Of several with one tag, the language's own ISO code wins. It had the most training text, and
    the others may not work at all: swa is far better than swh, and nep than npi.
    """
    tagged = [(tag, code) for code in codes if (tag := standard_tag(code))]
    chosen: dict[str, str] = {}
    for tag, code in sorted(tagged, key=lambda entry: (entry[0], _indirectness(*entry))):
        chosen.setdefault(tag, code)
    return chosen


def _indirectness(tag: str, code: str) -> tuple[bool, bool, int, str]:
    import langcodes

    named, language = code.replace("_", "-").partition("-")[0], tag.partition("-")[0]
    own = len(language) == 2 and named == langcodes.Language.get(language).to_alpha3()
    return not (own or named == language), named in _MODEL_CODES, len(code), code


@lru_cache(maxsize=_NAMES_REMEMBERED)
def _standard_tag(code: str) -> str | None:
    language = _from_code(code)
    if language is None:
        return None
    bare = language.update_dict({"script": None})
    if language.language not in _TWO_SCRIPTS and language.script == bare.maximize().script:
        return bare.to_tag()
    return language.simplify_script().to_tag()


@lru_cache(maxsize=_NAMES_REMEMBERED)
def _parse(name: str) -> _Language | None:
    language = _from_code(name.strip()) or _from_name(name.strip())
    if language is None:
        return None
    likely_script = language.maximize().script
    return _Language(str(language.language), language.script, language.territory, likely_script)


def _from_code(code: str) -> "langcodes.Language | None":
    import langcodes

    first, dash, rest = code.replace("_", "-").partition("-")
    code = _MODEL_CODES.get(first.lower(), first) + dash + rest
    try:
        return _usual_form(langcodes.Language.get(code)) if langcodes.tag_is_valid(code) else None
    except ValueError:
        return None


def _from_name(name: str) -> "langcodes.Language | None":
    import langcodes

    try:
        return _usual_form(langcodes.find(name))
    except (LookupError, ValueError):
        return None


def _usual_form(language: "langcodes.Language") -> "langcodes.Language | None":
    if language.language in (None, "zxx"):  # zxx stands for text that is in no language
        return None
    if (language.language, language.script) == ("ko", "Hang"):
        # The registry's script for Korean is Kore, which is Hangul with the odd Han character.
        return language.update_dict({"script": "Kore"})
    # Models tell Twi from Akan, of which the registry makes it the main form.
    return language if language.language == "tw" else language.prefer_macrolanguage()


def parse_pairs(stated: Iterable[str]) -> tuple[tuple[str, str], ...]:
    pairs = []
    for pair in [stated] if isinstance(stated, str) else stated:
        tags = [standard_tag(side.strip()) for side in str(pair).split(":")]
        if len(tags) != 2 or tags[0] is None or tags[1] is None:
            raise LoadError(f"a pair must be two language tags, as in 'de:en'; got {brief(pair)}")
        pairs.append((tags[0], tags[1]))
    return tuple(dict.fromkeys(pairs))


def languages_in(name: str) -> list[str]:
    """The tags that a checkpoint means by a code, a group, or several, as in deu+eng+fra."""
    if name in _GROUPS:
        parts = _GROUPS[name].split()
    elif "+" in name:
        parts = name.split("+")
    elif re.fullmatch(r"[a-z]{3}(_[a-z]{3})+|[a-z]{2}(_[a-z]{2}){2,}", name):
        parts = name.split("_")  # as in cat_oci_spa, whereas pt_br and cmn_Hans are one language
    else:
        return [tag] if (tag := standard_tag(name)) else []
    return sorted({tag for part in parts for tag in languages_in(part)})
