import dataclasses


def with_limits(problem, **changes):
    return _with_spec(problem, limits=problem.spec.limits.model_copy(update=changes))


def with_rules(problem, **changes):
    return _with_spec(problem, rules=problem.spec.rules.model_copy(update=changes))


def with_returned(problem, *names):
    arguments = [
        each.model_copy(update={"returned": True}) if each.name in names else each
        for each in problem.spec.arguments
    ]
    return _with_spec(problem, arguments=tuple(arguments))


def _with_spec(problem, **changes):
    return dataclasses.replace(problem, spec=problem.spec.model_copy(update=changes))
