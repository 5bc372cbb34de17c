"""`reward-service doctor`: tries each part of the installation, and says how to fix what fails."""

import typer


def doctor() -> None:
    """Try the sandbox, languages, Redis and providers, and say how to fix what fails."""
    from reward_service.cli.doctor_checks import all_checks

    failures = 0
    for check in all_checks():
        failed = not check.ok and not check.absent
        failures += failed
        mark, colour = ("FAIL", "red") if failed else ("ok  ", "green") if check.ok else ("no  ", "yellow")
        typer.echo(f"{typer.style(mark, fg=colour)}  {check.name}: {check.detail}")
        if check.fix and not check.ok:
            typer.echo(f"      To {'fix' if failed else 'add it'}: {check.fix}")
    if failures:
        raise typer.Exit(1)
