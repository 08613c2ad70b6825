"""Having a model look for a person's rules, once an import has stored their turns."""

from collections.abc import Callable

from foldmem.core.errors import FoldmemError
from foldmem.core.models import Model
from foldmem.core.reports import Imported
from foldmem.facts.rule_review import search_log
from foldmem.store.open_namespace import OpenNamespace


def with_rules_found_by(load_model: Callable[[], Model | None], namespace: OpenNamespace, report: Imported) -> Imported:
    """Search this namespace and those that the import added to, and return the report with the new tickets.

    The import stands if the model fails or cannot be loaded, so that is only a notice.
    """
    others = [namespace.other(name) for name in report.namespaces if name != namespace.name]
    try:
        model = load_model()
        for place in (namespace, *others):
            report = report.plus(Imported.nothing()._replace(others={"ticket": search_log(place, model)}))
    except FoldmemError as error:
        notice = f"The model could not look for rules, and the next import will ask it again: {error}"
        return report._replace(notices=[*report.notices, notice])
    return report
