"""The final answer in a completion, and whether it equals the gold."""


def load_rules() -> None:
    import reward_service.rewards.math.problem  # noqa: F401


def build_parser() -> None:
    """Build the formula parser now, so that forked workers share it.

    SymPy is left out. Few workers ever need it, and it would double the time until the server is ready.
    """
    from reward_service.rewards.math.parse.formula import formula

    formula(r"\sqrt{2}").real_value()
