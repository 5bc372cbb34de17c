import pytest

from reward_service.sandbox.local import isolation


def require_isolation(setting):
    """Skip the test where programs cannot be confined in this way."""
    try:
        isolation.choose(setting)
    except isolation.CannotConfineError as error:
        # Landlock comes with the kernel.
        package = "linux-image-generic" if setting == "landlock" else "bubblewrap"
        pytest.skip(f"needs {'libseccomp2' if 'libseccomp' in error.reason else package}")
