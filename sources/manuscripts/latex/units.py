"""The numbers and units of siunitx, units and nicefrac, as they are printed."""

import re

from .syntax import argument, group, options


def _table(pairs: str) -> dict[str, str]:
    return {name: symbol for names, symbol in map(str.split, pairs.split(",")) for name in names.split("|")}


_PREFIXES = _table(
    "yocto y,zepto z,atto a,femto f,pico p,nano n,micro µ,milli m,centi c,deci d,deca|deka da,hecto h,kilo k,mega M,"
    "giga G,tera T,peta P,exa E,zetta Z,yotta Y,kibi Ki,mebi Mi,gibi Gi,tebi Ti,pebi Pi,mu µ,circ °"
)
_UNITS = _table(
    "metre|meter m,second s,gram g,kilogram kg,ampere A,kelvin K,mole mol,candela cd,becquerel Bq,coulomb C,farad F,"
    "gray Gy,hertz Hz,henry H,joule J,katal kat,lumen lm,lux lx,newton N,ohm Ω,pascal Pa,radian rad,siemens S,"
    "sievert Sv,steradian sr,tesla T,volt V,watt W,weber Wb,degreeCelsius|celsius °C,day d,hour h,minute min,"
    "degree °,arcminute ′,arcsecond ″,hectare ha,litre|liter L,tonne t,astronomicalunit au,bel B,decibel dB,"
    r"dalton Da,electronvolt eV,neper Np,angstrom Å,barn b,knot kn,percent \%,byte B,atomicmassunit u,um µm,us µs"
)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_POWERS = {"square": "²", "cubic": "³", "squared": "²", "cubed": "³"}
_SIGNS = {"+-": "±", "\\pm": "±", "\\times": "×", "\\approx": "≈", "\\sim": "∼", "\\le": "≤", "\\ge": "≥"}
_COMMAND = re.compile(
    r"\\(?:(?P<kind>SI|qty|num)(?P<form>range|list|product|)|(?P<other>si|unit|ang|unitfrac|nicefrac|sfrac))"
    r"(?=\s*[\[{])|\\\\"
)


def with_units(source: str) -> str:
    """For text without its mathematics, where these commands stay as they are written."""
    kept, start, at = [], 0, 0
    while found := _COMMAND.search(source, at):
        at = found.end()
        if found["kind"] or found["other"]:
            printed, at = _printed(found, source)
            kept += [source[start : found.start()], "{" + printed + "}"]
            start = at
    return "".join([*kept, source[start:]])


def _printed(found: re.Match[str], source: str) -> tuple[str, int]:
    given, at = options(source, found.end())
    first, at = argument(source, at)
    # The package units has the number in square brackets, where siunitx has its settings.
    amount = "".join(f"{_number(value)} " for value in given if "=" not in value and re.search(r"[\d\ue002]", value))
    match found["other"]:
        case "si" | "unit":
            return amount + _unit(first), at
        case "ang":
            return "".join(
                part and _number(part) + mark for part, mark in zip(first.split(";"), "°′″", strict=False)
            ), at
        case "unitfrac" | "nicefrac" | "sfrac":
            second, at = argument(source, at)
            return f"{amount}{first}/{second}", at
    values = re.split("x" if found["form"] == "product" else ";", first) if found["form"] else [first]
    if found["form"] == "range":
        second, at = argument(source, at)
        values.append(second)
    before, unit = None, ""
    if found["kind"] != "num":
        before, at = group(source, at, "[")
        unit, at = argument(source, at)
    unit = _unit(unit)
    *others, last = (
        f"{before or ''}{_number(value)}{' ' * (unit not in ('', '°', '′', '″'))}{unit}" for value in values
    )
    if found["form"] == "product":
        return " × ".join([*others, last]), at
    return f"{', '.join(others)} {'to' if found['form'] == 'range' else 'and'} {last}" if others else last, at


def _number(written: str) -> str:
    def power(found: re.Match[str]) -> str:
        return f"{found[1]}{' × ' * bool(found[1])}10{str(int(found[2])).translate(_RAISED)}"

    written = re.sub(r"\+-|\\[a-z]+", lambda sign: _SIGNS.get(sign[0], sign[0] + " "), written.strip())
    return re.sub(r"([\d.)]?)\s*(?<![A-Za-z])[eEdD]([-+]?\d{1,4})$", power, written)


def _unit(written: str) -> str:
    """A name that is not known, such as \\km or \\GHz, is its own symbol."""
    printed, power, is_open = "", "", True
    for found in re.finditer(
        r"\\(tothe|raiseto|of)\s*\{([^{}]*)\}|\^(\{[^{}]*\}|-?\d)|\\([A-Za-z]+)|(\\.|[^\\^]+)", written
    ):
        kind, name, literal = found[1], found[4], found[5]
        raised = (found[2] or found[3] or "").strip("{}").translate(_RAISED) or _POWERS.get(name, "")
        if kind == "of":
            printed += f"({found[2]})"
        elif kind == "raiseto" or name in ("square", "cubic"):
            power = raised
        elif raised:
            printed += raised
        elif name == "per":
            printed, is_open = printed + "/", True
        elif name in ("text", "mathrm", "textrm") or (literal and not literal.strip("{} ")):
            continue
        elif literal:
            # The space after a command only ends its name.
            literal = re.sub(r"[{}]", "", literal.lstrip() if is_open else literal)
            printed, is_open = printed + re.sub(r"(?<!\d)\.|~|\\[, ]", " ", literal), True
        elif name in _PREFIXES:
            printed, is_open = printed + " " * (not is_open) + _PREFIXES[name], True
        else:
            symbol = _UNITS.get(name) or {"Omega": "Ω", "AA": "Å", "cdot": "·"}.get(name, name)
            printed, power, is_open = printed + " " * (not is_open) + symbol + power, "", False
    return printed.strip().replace("\\circ", "°")
