"""Which of a sheet's columns is which."""

from suffice.errors import InputError
from suffice.models.reading import ReadOptions
from suffice.readers.problems import NotResultsError, option, quoted, some
from suffice.readers.tables.roles import ROLES, RoleOf, fold, rank_of, role_of
from suffice.readers.tables.sheet import Sheet

type Layout = dict[str, list[int]]
"""For each of our columns, the sheet's. Several are joined into one name."""

_JOINABLE = ("system", "task", "group", "trial", "benchmark")


def roles_with(options: ReadOptions) -> RoleOf:
    """The usual names, and those that the user gave."""
    given = {
        fold(name): role
        for role, names in _asked(options).items()
        for name in (names, *names.split("+"))
        if fold(name)
    }
    return (lambda name: given.get(fold(name)) or role_of(name)) if given else role_of


def find_layout(sheet: Sheet, options: ReadOptions) -> Layout:
    asked = _asked(options)
    if "metric" in map(fold, sheet.header) and "score" not in options.columns:
        asked.pop("score", None)  # There, the metric picks rows.
    layout = {role: _find(sheet, role, name) for role, name in asked.items() if name}
    # The user's benchmark is the group as well, unless another column is.
    taken = {i for role, columns in layout.items() if role != "benchmark" for i in columns}
    candidates: Layout = {role: [] for role in ROLES if role not in asked}
    for i, name in enumerate(sheet.header):
        role = role_of(name)
        if role in candidates and i not in taken:
            candidates[role].append(i)
    if not layout.keys() & {"system", "task"} and not any(map(candidates.get, ("system", "task"))):
        return layout
    return layout | {
        role: [_best(sheet, role, found)] for role, found in candidates.items() if found
    }


def missing_column(sheet: Sheet, role: str, why: str = "", remedy: str = "") -> NotResultsError:
    return NotResultsError(
        sheet.name,
        f"there is no {role} column{why}. The columns are {some(sheet.header, 12)}. Add one named"
        f" {role}, or say which it is: set {option('columns', {role: 'NAME'})}.{remedy}",
    )


def _asked(options: ReadOptions) -> dict[str, str]:
    metric = {"score": options.metric} if options.metric else {}
    return metric | {str(role): name for role, name in options.columns.items()}


def _find(sheet: Sheet, role: str, name: str) -> list[int]:
    parts = name.split("+") if sheet.position(name) is None and role in _JOINABLE else [name]
    found = [i for part in parts if (i := sheet.position(part)) is not None]
    if len(found) < len(parts):
        raise NotResultsError(
            sheet.name,
            f"there is no column {quoted(name)} to be the {role}. Choose one of"
            f" {some(sheet.header, 12)}.",
        )
    return found


def _best(sheet: Sheet, role: str, found: list[int]) -> int:
    rank = min(rank_of(sheet.header[i]) for i in found)
    first, *others = (i for i in found if rank_of(sheet.header[i]) == rank)
    if all(sheet.columns[i].equals(sheet.columns[first]) for i in others):
        return first
    raise ambiguous(sheet, role, [first, *others])


def ambiguous(sheet: Sheet, role: str, columns: list[int]) -> InputError:
    names = sheet.names(columns)
    remedy = f"Say which: set {option('columns', {role: names[0]})}"
    if len(set(names)) == 1:
        remedy = "Rename or remove all but one"
    elif role in _JOINABLE:
        remedy += f", or join them with {quoted('+'.join(names))}"
    return InputError(
        f"{sheet.name}: the {role} could be any of the columns {some(names)}. {remedy}."
    )
