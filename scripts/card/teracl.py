"""The programs that show what TeraCL itself asks of the card."""

from runs import BUILD, Program, opencl_programs


def teracl_programs(quick: bool = False) -> list[Program]:
    """The benchmark's checked workloads and piglit's programs, without the generated ones if `quick`."""
    piglit = [each for each in opencl_programs("teracl") if not (quick and each.name.startswith("generated/"))]
    return [Program("teracl", "bench", (str(BUILD / "bench/teracl-bench"), "check")), *piglit]
