"""The sizes past which the methods that look at every pair of steps refuse to start."""

MAX_PAIRED_STEPS = 4096
MAX_TRUNCATION_VALUES = 1 << 30


def check_paired(method: str, steps: int) -> None:
    if steps > MAX_PAIRED_STEPS:
        raise ValueError(
            f"{method} looks at every pair of steps, so it takes at most "
            f"{MAX_PAIRED_STEPS:,} steps, and this trace has {steps:,}; "
            "trace a shorter stretch, or use profile() and gradients(window=K)"
        )


def check_truncation(scheme: str, steps: int, parameters: int) -> None:
    check_paired("truncation", steps)
    most = MAX_TRUNCATION_VALUES // (parameters * (2 if scheme == "chunked" else 1))
    if steps > most:
        raise ValueError(
            f"{scheme} truncation holds gradients for every K, so with {parameters:,} parameters "
            f"it takes at most {most:,} steps, and this trace has {steps:,}; "
            "trace a shorter stretch, or ask gradients(window=K) for the windows you need"
        )
