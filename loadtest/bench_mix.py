"""Tool calls, documents, answers and `auto`: verdicts and speed through HTTP, on one core."""

from loadtest.harness import running_server
from loadtest.inputs import begin
from loadtest.measure import report_time
from loadtest.verdicts import best_seconds, report_verdicts, verdicts


def main() -> None:
    inputs = begin(__doc__)
    with running_server(cores=1, REWARD_CACHE_ENTRIES=0) as server:
        for name in inputs.names("mix"):
            if name == "mix/instructions":
                continue
            cases = inputs.cases(name)
            report_verdicts(
                f"{name} under auto", verdicts(server, [case | {"rewards": "auto"} for case in cases])
            )
            if reward := cases[0].get("reward"):
                report_verdicts(name, verdicts(server, cases))
                groups = [case["group"] for case in cases]
                ours, baseline = (best_seconds(server, each, groups) for each in (reward, "format"))
                report_time(f"{name}: time against format", ours, baseline)


if __name__ == "__main__":
    main()
